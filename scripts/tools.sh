# shellcheck shell=sh
# Finds the programs that a build needs, and installs those that are missing. Source it with $root set to the
# repository. It sets $target, the absolute path of Cargo's target folder.

: "${root:?set root before sourcing tools.sh}"

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $1"
  [ $# -lt 2 ] || say "hint: $2"
  exit 1
}

have() { command -v "$1" >/dev/null 2>&1; }

# Call this before any `cd`: a relative path is relative to where the user stands.
absolute() {
  case $1 in
    /* | [A-Za-z]:[/\\]*) printf '%s\n' "$1" ;;
    *) printf '%s\n' "$PWD/$1" ;;
  esac
}

target=$(absolute "${CARGO_TARGET_DIR:-$root/target}")
export CARGO_TARGET_DIR="$target"

# install_package WHAT APT_PACKAGES BREW_FORMULA
install_package() {
  if have apt-get; then
    if [ "$(id -u)" = 0 ]; then
      as_root=
    elif have sudo && sudo -n true 2>/dev/null; then
      as_root="sudo -n"
    else
      die "$1 is missing" "install it, then try again: sudo apt-get update && sudo apt-get install -y $2"
    fi
    say "Installing $1 with apt"
    # One broken source fails the update, though the others may hold the package.
    [ -n "${apt_updated:-}" ] || $as_root apt-get update -qq >&2 || true
    apt_updated=yes
    # shellcheck disable=SC2086 # A list of packages.
    $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $2 >&2 ||
      die "could not install $1" "install it, then try again: sudo apt-get install -y $2"
  elif have brew; then
    say "Installing $1 with Homebrew"
    brew install "$3" >&2 || die "could not install $1" "install it, then try again: brew install $3"
  else
    die "$1 is missing" "install it, then try again (Debian: sudo apt-get install $2; Homebrew: brew install $3)"
  fi
  hash -r
}

# need PROGRAM [APT_PACKAGES [BREW_FORMULA]]
need() {
  have "$1" && return
  install_package "$1" "${2:-$1}" "${3:-$1}"
  have "$1" || die "$1 was installed, but is not on PATH"
}

need_curl() { need curl "curl ca-certificates"; }

need_compiler() {
  # Rust finds Visual Studio's compiler, which is not on PATH, and Git Bash can install none.
  case $(uname -s) in MINGW* | MSYS* | CYGWIN*) return ;; esac
  # macOS has a `cc` even where it has no compiler.
  if [ "$(uname -s)" = Darwin ] && ! xcode-select -p >/dev/null 2>&1; then
    die "a C compiler is missing" "install it, then try again: xcode-select --install"
  fi
  need cc build-essential gcc
}

# at_least VERSION MINIMUM compares the major and minor numbers.
at_least() {
  awk -v found="$1" -v wanted="$2" 'BEGIN {
    split(found, f, "."); split(wanted, w, ".")
    exit !(f[1] + 0 > w[1] + 0 || (f[1] + 0 == w[1] + 0 && f[2] + 0 >= w[2] + 0))
  }'
}

rust_works() { have cargo && at_least "$(rustc --version 2>/dev/null | cut -d ' ' -f 2)" "$rust_version"; }

need_rust() {
  rust_version=$(sed -n 's/^rust-version = "\(.*\)"$/\1/p' "$root/Cargo.toml")
  rust_works && return
  PATH="${CARGO_HOME:-$HOME/.cargo}/bin:$PATH"
  rust_works && return
  if have rustup; then
    say "Installing Rust $rust_version with rustup; your default toolchain stays as it is"
    export RUSTUP_TOOLCHAIN="$rust_version"
    rust_works || rustup toolchain install "$rust_version" --profile minimal --no-self-update >&2 || true
  else
    need_curl
    say "Installing Rust with rustup"
    curl --proto =https -fsSL --connect-timeout 10 https://sh.rustup.rs |
      sh -s -- -y --profile minimal --no-modify-path >&2 || true
  fi
  hash -r
  rust_works || die "Rust $rust_version or later is missing" "install it from https://rustup.rs, or run: rustup update"
}

node_works() { have node && at_least "$(node --version | tr -d v)" 20; }

# Unpacks the official build under the target folder. That needs no rights, and long-term distributions ship an
# older Node than the tests can use.
download_node() (
  case $(uname -m) in
    x86_64) cpu=x64 ;;
    aarch64 | arm64) cpu=arm64 ;;
    *) exit 1 ;;
  esac
  release="${NODEJS_ORG_MIRROR:-https://nodejs.org/dist}/latest-v22.x"
  system="$(uname -s | tr '[:upper:]' '[:lower:]')-$cpu"
  checksum=$(curl -fsSL --max-time 10 "$release/SHASUMS256.txt" | grep -- "-$system\.tar\.gz$") || exit 1
  file=${checksum##* }
  mkdir -p "$target" && scratch=$(mktemp -d "$target/node.XXXXXX") && cd "$scratch" || exit 1
  trap 'rm -rf "$scratch"' EXIT
  curl -fsSL --connect-timeout 10 -o "$file" "$release/$file" &&
    [ "$({ sha256sum "$file" || shasum -a 256 "$file"; } 2>/dev/null)" = "$checksum" ] &&
    tar -xzf "$file" && rm -rf "$target/node" && mv "${file%.tar.gz}" "$target/node"
)

need_node() {
  node_works && return
  PATH="$target/node/bin:$PATH"
  node_works && return
  need_curl
  say "Installing Node.js in $target/node"
  download_node || install_package "Node.js 20 or later" nodejs node
  hash -r
  node_works || die "Node.js 20 or later is missing" "install it from https://nodejs.org, then try again"
}

# The mock web signs its certificates with `req -CAkey`, which LibreSSL and OpenSSL 1 lack.
openssl_works() { openssl req -help 2>&1 | grep -q -- -CAkey; }

need_openssl() {
  openssl_works && return
  install_package "OpenSSL 3" openssl openssl@3
  openssl_works || die "the openssl on PATH is not OpenSSL 3" "put OpenSSL 3 first on PATH, then try again"
}

# The tests of `tap login` open a real window, on a display of their own.
need_chrome() {
  if [ "$(uname -s)" = Linux ]; then
    need Xvfb "xvfb xauth"
    need xdotool xdotool
  fi
  if [ -z "${TAP_CHROME:-}" ] && ! have google-chrome && [ ! -d "/Applications/Google Chrome.app" ]; then
    # With the fonts that it recommends, since tests measure text.
    need chromium "--install-recommends chromium" google-chrome
    if apt-cache show chromium-headless-shell >/dev/null 2>&1; then need chromium-headless-shell; fi
  fi
}

# The conformance suite of integrations/runtimes/firefox.mjs drives it.
need_firefox() {
  if [ -z "${FIREFOX:-}" ] && ! have firefox && ! have firefox-esr; then
    install_package Firefox firefox-esr firefox
    have firefox || have firefox-esr || die "Firefox was installed, but is not on PATH" "set FIREFOX to its program"
  fi
}

# The linters, and the MCP client and Playwright of the tests.
need_packages() (
  need npm
  cd "$root" || exit
  if ! cmp -s package-lock.json node_modules/.installed-lock; then
    npm ci --ignore-scripts --no-audit --no-fund >&2 || exit
    cp package-lock.json node_modules/.installed-lock
  fi
)

# Hermes Agent, whose own loader is given our plugin. Loading needs few of its dependencies.
need_hermes() {
  export TAP_TEST_PYTHON="$target/hermes/bin/python"
  [ ! -f "$target/hermes/ready" ] || return 0
  need python3
  python3 -c 'import ensurepip' 2>/dev/null || install_package "Python's venv" python3-venv python
  {
    python3 -m venv --clear "$target/hermes" &&
      "$TAP_TEST_PYTHON" -m pip install -q --no-deps --no-compile --ignore-requires-python hermes-agent==0.19.0 pyyaml==6.0.3
  } >&2 || die "could not install hermes-agent from PyPI" "it needs Python 3.11 or later"
  : >"$target/hermes/ready"
}

# OpenCLI, whose adapters the tests run beside it.
need_opencli() {
  export TAP_TEST_OPENCLI="$target/opencli/node_modules/@jackwener/opencli"
  [ ! -f "$target/opencli/ready" ] || return 0
  need npm
  mkdir -p "$target/opencli"
  npm install --prefix "$target/opencli" --ignore-scripts --no-audit --no-fund @jackwener/opencli@1.8.7 >&2 ||
    die "could not install OpenCLI from npm"
  : >"$target/opencli/ready"
}
