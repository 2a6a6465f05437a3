#!/bin/sh
# loop.sh COUNT AT_ONCE COMMAND [ARG]... runs the command COUNT times, and prints the outputs one after another.
set -eu
count=$1
at_once=$2
shift 2

# Through files, because outputs that share a pipe would mix.
outputs=$(mktemp -d)
trap 'rm -r "$outputs"' EXIT
# shellcheck disable=SC2016 # The inner shell expands them.
seq "$count" | xargs -P "$at_once" -I {} sh -c 'exec "$@" >"$0"' "$outputs/{}" "$@"
cat "$outputs"/*
