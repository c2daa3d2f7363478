#!/bin/sh
# usage: build-id.sh SOURCE_FOLDER
# Prints a hash of the library's sources. It needs no git, and sees changes that are not committed.
set -eu
cd "$1"
find meson.build include builder ir lower jit runtime -type f \
  \( -name '*.[ch]' -o -name '*.def' -o -name meson.build \) -print0 |
  LC_ALL=C sort -z | xargs -0 sha256sum | sha256sum | cut -c 1-16
