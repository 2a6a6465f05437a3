#!/bin/sh
# Builds tap, installs it, and shows what it does.
set -eu
root=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
# shellcheck source=scripts/engine.sh
. "$root/scripts/engine.sh"

usage() {
  cat <<'TEXT'
usage: install.sh [--no-run] [--v8-from-source]

Builds tap, installs it, and runs `tap demo` and `tap github trending`.

  --no-run           only install
  --v8-from-source   build V8 itself (Debian 12 on x86-64, as root; about 40 minutes)

  TAP_INSTALL_DIR    where the binary goes (~/.local/bin)
  TAP_ENGINE         v8 or quickjs (V8 if it can be had, else QuickJS)
  RUSTY_V8_ARCHIVE   a V8 archive to use in place of the download
TEXT
}

run=yes
from_source=
for option; do
  case $option in
    --no-run) run= ;;
    --v8-from-source) from_source=$option ;;
    -h | --help) usage && exit ;;
    *) say "error: unknown option $option" && usage >&2 && exit 2 ;;
  esac
done

# Checked before the build, which takes minutes.
folder=$(absolute "${TAP_INSTALL_DIR:-$HOME/.local/bin}")
{ mkdir -p "$folder" && [ -w "$folder" ] && [ ! -d "$folder/tap" ]; } ||
  die "cannot write $folder/tap" "set TAP_INSTALL_DIR to a folder of yours"
folder=$(cd "$folder" && pwd)

choose_engine "$from_source"
engine_cargo build --release --bin tap

# A rename never leaves half a binary, and works while the old one is running.
staged=$(mktemp "$folder/.tap.XXXXXX")
trap 'rm -f "$staged"' EXIT
trap 'exit 130' INT TERM
cp "$target/release/tap" "$staged"
chmod 755 "$staged"
version=$("$staged" --version) || die "the new binary does not start, so nothing was installed"
mv -f "$staged" "$folder/tap"
say "Installed $version as $folder/tap"

found=$(command -v tap || true)
if [ -z "$found" ] || ! cmp -s "$found" "$folder/tap"; then
  [ -z "$found" ] || say "Another tap comes first on PATH: $found"
  say "To run it as \`tap\`, add this line to your shell's profile:"
  say "  export PATH=\"$folder:\$PATH\""
fi

if [ -n "$run" ]; then
  # The demo needs no network, so something works on any machine.
  say ""
  say "\$ tap demo"
  "$folder/tap" demo || say "The demo failed. To check the installation: tap doctor"
  say ""
  say "\$ tap github trending"
  "$folder/tap" github trending || say "That run failed, but the install is fine. Try again with: tap github trending"
fi
