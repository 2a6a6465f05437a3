#!/bin/sh
# Installs tap from a release, or else builds it. It may be piped to `sh`, so it needs no other file until it builds, and
# does nothing before its last line.
set -eu

# scripts/release fills these in, in the copy that is published.
published_release=
published_repository=

usage() {
  cat <<'TEXT'
usage: install.sh [OPTION]...
       sh -s -- [OPTION]... < install.sh

Installs or upgrades tap, then runs `tap demo` and `tap github trending`.
It takes a release where one is offered for this machine, and else builds.

  --from PLACE       a release: its archive, or the folder of its archives, by path or URL (or TAP_RELEASE)
  --repository URL   a git repository to build, in place of this checkout (or TAP_REPOSITORY)
  --build            build, even if a release is offered
  --v8-from-source   build V8 itself too (Debian 12 on x86-64, as root; about 40 minutes)
  --no-run           only install
  --uninstall        remove tap, and keep your taps and logins
  --platform         print this machine's name among the archives

  TAP_INSTALL_DIR    where the binary goes (~/.local/bin)
  TAP_ENGINE         v8 or quickjs (V8 if it can be had, else QuickJS)
  RUSTY_V8_ARCHIVE   a V8 archive to use in place of the download
TEXT
}

say() { printf '%s\n' "$*" >&2; }

die() {
  say "error: $1"
  say "hint: $2"
  exit 1
}

# Sets $platform and $program. All that differs between systems is here.
find_platform() {
  case $(uname -m) in
    amd64) cpu=x86_64 ;;
    arm64) cpu=aarch64 ;;
    *) cpu=$(uname -m) ;;
  esac
  case $(uname -s) in
    Darwin) platform=$cpu-macos program=tap ;;
    MINGW* | MSYS* | CYGWIN*) platform=$cpu-windows program=tap.exe ;;
    *) platform=$cpu-$(uname -s | tr '[:upper:]' '[:lower:]') program=tap ;;
  esac
}

# each_extra ACTION calls it with the place of each file beside the binary, and the argument of `tap completions` that
# prints it. `man` and the shells look in the `share` that stands beside a `bin`.
each_extra() {
  [ "${folder##*/}" = bin ] || return 0
  "$1" "${folder%/*}/share/man/man1/tap.1" --man
  "$1" "${folder%/*}/share/bash-completion/completions/tap" bash
  "$1" "${folder%/*}/share/zsh/site-functions/_tap" zsh
  "$1" "${folder%/*}/share/fish/vendor_completions.d/tap.fish" fish
}

write_extra() {
  { mkdir -p "${1%/*}" && "$binary" completions "$2" >"$scratch/extra" && mv -f "$scratch/extra" "$1"; } 2>/dev/null ||
    say "notice: could not write $1"
}

remove_extra() { rm -f "$1"; }

# Other programs have the same name.
refuse_foreign() {
  [ ! -e "$binary" ] || LC_ALL=C grep -qs "Forge once, run forever" "$binary" ||
    die "$binary is another program, and is left alone" "set TAP_INSTALL_DIR to another folder"
}

uninstall() {
  [ -e "$binary" ] || die "there is no $binary" "set TAP_INSTALL_DIR to the folder that tap is in"
  refuse_foreign
  { "$binary" daemon stop && "$binary" extension uninstall; } >/dev/null 2>&1 || true
  rm -f "$binary" || die "cannot remove $binary" "run this as the user who installed it"
  each_extra remove_extra
  say "Removed $binary. Your taps and logins remain, in ${TAP_HOME:-the data folder (~/.local/share/tap on Linux)}."
}

# fetch PLACE FILE fails if nothing is there, and ends the script if it cannot tell.
fetch() {
  case $1 in
    http://* | https://* | file://*)
      command -v curl >/dev/null || die "curl is missing" "install it, or download the archive and give it to --from"
      code=$(curl -sSL --connect-timeout 15 --speed-limit 1 --speed-time 60 -w '%{http_code}' -o "$2" "$1") ||
        code=failure$?
      case $code in
        200 | 000) ;;
        404 | failure37) return 1 ;;
        *) die "cannot download $1 ($code)" "check the address and your connection, then try again" ;;
      esac
      ;;
    *)
      [ -e "$1" ] || return 1
      cp -- "$1" "$2" || die "cannot read $1" "check the file's rights"
      ;;
  esac
}

check_sum() {
  if ! fetch "$1.sha256" "$scratch/sum"; then
    say "notice: there is no $1.sha256, so the archive is not checked"
    return
  fi
  wanted=$(grep -oE '[0-9a-fA-F]{64}' "$scratch/sum" | head -n 1 | tr A-F a-f)
  found=$({ sha256sum || shasum -a 256; } <"$scratch/archive" 2>/dev/null | cut -c 1-64)
  [ -n "$wanted" ] || die "$1.sha256 holds no SHA-256, so nothing was installed" "download it again"
  [ "$found" = "$wanted" ] ||
    die "$1 does not match its SHA-256, so nothing was installed" "download it again: it has '$found', not '$wanted'"
  say "The archive matches its SHA-256."
}

# Sets $fresh to the release's binary, if there is one for this machine.
take_release() {
  case $release in
    *.tar.gz) archive=$release ;;
    *) archive=${release%/}/tap-$platform.tar.gz ;;
  esac
  if ! fetch "$archive" "$scratch/archive"; then
    [ "$archive" != "$release" ] || die "there is no $archive" "check the path or the address"
    say "notice: there is no $archive, so tap will be built"
    return
  fi
  check_sum "$archive"
  fresh=$scratch/$program
  tar -xzOf - "tap-$platform/$program" <"$scratch/archive" >"$fresh" 2>/dev/null ||
    die "$archive is not a whole release for $platform" "give the archive that is named tap-$platform.tar.gz"
}

is_checkout() { [ -f "$1/scripts/engine.sh" ] && grep -qs '^name = "tap"' "$1/Cargo.toml"; }

# Sets $fresh to a binary that is built from the repository, or from the checkout that this script or the user is in.
build() {
  if [ -n "$repository" ]; then
    command -v git >/dev/null || die "git is missing" "install it, then try again"
    root=$scratch/source
    git clone -q --depth 1 -- "$repository" "$root" || die "cannot clone $repository" "check the address"
  elif [ -f "$0" ] && is_checkout "$(dirname -- "$0")"; then
    root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
  else
    root=$PWD
  fi
  is_checkout "$root" ||
    die "there is no release to take, and no source to build" "run this in a checkout, or give --from or --repository"
  # shellcheck source=scripts/engine.sh
  . "$root/scripts/engine.sh"
  choose_engine "$from_source"
  engine_cargo build --release --bin tap
  fresh=$target/release/$program
}

# A rename never leaves half a binary, and works while the old one is running.
put_in_place() {
  staged=$(mktemp "$folder/.tap.XXXXXX")
  cp "$fresh" "$staged" || die "cannot write in $folder, so nothing was installed" "make room there"
  chmod 755 "$staged"
  version=$("$staged" --version) ||
    die "the new binary does not start here, so nothing was installed" "make one for this machine with --build"
  mv -f "$staged" "$binary"
  each_extra write_extra
  say "Installed $version as $binary"

  found=$(command -v tap || true)
  if [ -z "$found" ] || ! cmp -s "$found" "$binary"; then
    [ -z "$found" ] || say "Another tap comes first on PATH: $found"
    say "To run it as \`tap\`, add this line to your shell's profile:"
    say "  export PATH=\"$(printf %s "$folder" | sed 's/[\\"$`]/\\&/g'):\$PATH\""
  fi
}

# The demo needs no network, so something works on any machine.
show() {
  say ""
  say "\$ tap demo"
  "$binary" demo || say "The demo failed. To check the installation: tap doctor"
  say ""
  say "\$ tap github trending"
  "$binary" github trending || say "That run failed, but the install is fine. Try again with: tap github trending"
}

refuse_option() {
  say "error: $1"
  usage >&2
  exit 2
}

main() {
  find_platform
  release=${TAP_RELEASE:-$published_release} repository=${TAP_REPOSITORY:-$published_repository}
  action=install run=yes from_source='' fresh='' staged=''
  while [ $# -gt 0 ]; do
    case $1 in
      --from=*) release=${1#*=} ;;
      --repository=*) repository=${1#*=} ;;
      --from | --repository)
        [ $# -gt 1 ] || refuse_option "$1 needs a value"
        if [ "$1" = --from ]; then release=$2; else repository=$2; fi
        shift
        ;;
      --build) release= ;;
      --v8-from-source) release='' from_source=$1 ;;
      --no-run) run= ;;
      --uninstall) action=uninstall ;;
      --platform) echo "$platform" && exit ;;
      -h | --help) usage && exit ;;
      *) refuse_option "unknown option $1" ;;
    esac
    shift
  done

  folder=${TAP_INSTALL_DIR:-$HOME/.local/bin}
  # Checked before the build, which takes minutes.
  [ "$action" = uninstall ] || { mkdir -p -- "$folder" && [ -w "$folder" ]; } ||
    die "cannot write in $folder" "set TAP_INSTALL_DIR to a folder of yours"
  [ ! -d "$folder" ] || folder=$(CDPATH='' cd -- "$folder" && pwd)
  binary=$folder/$program
  if [ "$action" = uninstall ]; then
    uninstall
    return
  fi
  refuse_foreign

  scratch=$(mktemp -d)
  trap 'rm -rf "$scratch" ${staged:+"$staged"}' EXIT
  trap 'exit 130' INT TERM HUP
  [ -z "$release" ] || take_release
  [ -n "$fresh" ] || build
  put_in_place
  [ -z "$run" ] || show
}

main "$@"
