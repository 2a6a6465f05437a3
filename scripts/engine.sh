# shellcheck shell=sh
# Chooses the JavaScript engine for a build. Source it with $root set to the repository, call `choose_engine` before
# any `cd`, then build with `engine_cargo`. The first of these that applies wins:
#
#   TAP_ENGINE=quickjs       QuickJS
#   --v8-from-source         V8, built by scripts/v8/build
#   RUSTY_V8_ARCHIVE         V8, from that archive
#   TAP_ENGINE=v8            V8, downloaded by its crate, with no fallback
#   the download answers     V8, downloaded by its crate (from RUSTY_V8_MIRROR, if that is set)
#   otherwise                QuickJS, with a notice

# shellcheck source=scripts/tools.sh
. "${root:?set root before sourcing engine.sh}/scripts/tools.sh"

v8_version() { sed -n '/^name = "v8"$/{n;s/^version = "\(.*\)"$/\1/p;}' "$root/Cargo.lock"; }

rust_host() { rustc -vV | sed -n 's/^host: //p'; }

is_url() {
  case $1 in
    http:* | https:*) ;;
    *) return 1 ;;
  esac
}

# Asks for the very file that the v8 crate's build script will fetch.
v8_download_answers() {
  v8_url="${RUSTY_V8_MIRROR:-https://github.com/denoland/rusty_v8/releases/download}"
  case $(rust_host) in
    *-windows-*) v8_url="$v8_url/v$(v8_version)/rusty_v8_simdutf_release_$(rust_host).lib.gz" ;;
    *) v8_url="$v8_url/v$(v8_version)/librusty_v8_simdutf_release_$(rust_host).a.gz" ;;
  esac
  if is_url "$v8_url"; then
    need_curl
    curl -fsIL --max-time 8 -o /dev/null "$v8_url"
  else
    [ -f "$v8_url" ]
  fi
}

build_v8() {
  if [ "$(rust_host)" != x86_64-unknown-linux-gnu ] || [ "$(id -u)" != 0 ] || ! have apt-get; then
    die "--v8-from-source needs root on Debian 12, x86-64" \
      "run scripts/v8/build on such a machine, and set RUSTY_V8_ARCHIVE to the archive that it leaves"
  fi
  have micromamba || die "--v8-from-source needs micromamba" "install it from https://mamba.readthedocs.io"
  need python3
  need perl
  say "Building V8 from source: about 40 minutes on two cores. An interrupted build resumes."
  "$root/scripts/v8/build" "$target/v8-source" >&2 || die "V8 did not build"
  export RUSTY_V8_ARCHIVE="$target/v8-source/v8src/out/obj/librusty_v8.a"
}

check_v8_archive() {
  is_url "$RUSTY_V8_ARCHIVE" && return
  # Cargo runs a build script in its crate's folder.
  RUSTY_V8_ARCHIVE=$(absolute "$RUSTY_V8_ARCHIVE")
  [ -f "$RUSTY_V8_ARCHIVE" ] || die "RUSTY_V8_ARCHIVE names no file: $RUSTY_V8_ARCHIVE" \
    "point it at an archive of V8 $(v8_version), or unset it"
}

find_simde() {
  for prefix in /usr /usr/local "${HOMEBREW_PREFIX:-/opt/homebrew}"; do
    simde="$prefix/include/simde"
    [ -f "$simde/wasm/simd128.h" ] && return
  done
  return 1
}

# QuickJS's WebAssembly part clones SIMDe from GitHub, which may be what cannot be reached. Give it the system's copy.
prepare_quickjs() {
  need cmake
  need make
  find_simde || install_package SIMDe libsimde-dev simde
  find_simde || die "SIMDe's headers are not in /usr, /usr/local or Homebrew's folder"

  # The folder joins the include path, so it must hold nothing else.
  mkdir -p "$target/quickjs/include"
  [ "$(readlink "$target/quickjs/include/simde")" = "$simde" ] || ln -sfn "$simde" "$target/quickjs/include/simde"

  toolchain="$target/quickjs/toolchain.cmake"
  # shellcheck disable=SC2016 # CMake expands it.
  setting='set(FETCHCONTENT_SOURCE_DIR_SIMDE "${CMAKE_CURRENT_LIST_DIR}/include" CACHE PATH "")'
  # Left alone when unchanged, so that builds stay cached.
  [ "$(cat "$toolchain" 2>/dev/null)" = "$setting" ] || printf '%s\n' "$setting" >"$toolchain"
  export CMAKE_TOOLCHAIN_FILE="$toolchain"
}

# choose_engine [--v8-from-source] sets $engine to v8 or quickjs, and makes ready all that its build needs.
choose_engine() {
  engine=${TAP_ENGINE:-}
  case $engine/${1:-} in
    quickjs/--v8-from-source) die "--v8-from-source contradicts TAP_ENGINE=quickjs" "drop one of them" ;;
    /* | v8/* | quickjs/*) ;;
    *) die "TAP_ENGINE is '$engine'" "set it to v8 or quickjs, or unset it" ;;
  esac
  # The v8 crate takes an empty value for a path.
  [ -n "${RUSTY_V8_ARCHIVE:-}" ] || unset RUSTY_V8_ARCHIVE
  [ -n "${RUSTY_V8_MIRROR:-}" ] || unset RUSTY_V8_MIRROR
  [ -z "${RUSTY_V8_MIRROR:-}" ] || is_url "$RUSTY_V8_MIRROR" || RUSTY_V8_MIRROR=$(absolute "$RUSTY_V8_MIRROR")

  need_compiler
  need_rust

  if [ "$engine" = quickjs ]; then
    prepare_quickjs
    return
  elif [ "${1:-}" = --v8-from-source ]; then
    build_v8
  elif [ -n "${RUSTY_V8_ARCHIVE:-}" ]; then
    check_v8_archive
  elif [ "$engine" = v8 ]; then
    need_curl
  elif ! v8_download_answers; then
    say "notice: building with QuickJS, because V8's archive cannot be had from $v8_url"
    say "        Taps run more slowly on it, and without Intl. For V8, set RUSTY_V8_ARCHIVE or pass --v8-from-source."
    engine=quickjs
    prepare_quickjs
    return
  fi
  engine=v8
}

# engine_cargo SUBCOMMAND [ARG]... runs Cargo in the repository, on the chosen engine.
engine_cargo() (
  subcommand=$1
  shift
  [ "$engine" = v8 ] || set -- --no-default-features --features quickjs "$@"
  cd "$root" && exec cargo "$subcommand" --locked "$@"
)
