# What the scripts of this folder share. Each works in a scratch folder, outside the checkout.
# shellcheck shell=bash
set -euo pipefail

source_dir=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
passed=0 failed=0 skipped=0

# check DESCRIPTION COMMAND...: one test case. The command stops at its first failure.
check() {
  local status
  set +e
  (set -e; cd "$(mktemp -d -p "$scratch")"; "${@:2}") >"$scratch/log" 2>&1
  status=$?
  set -e
  if ((status)); then
    failed=$((failed + 1))
    echo "FAILED: $1"
    cat "$scratch/log"
  else
    passed=$((passed + 1))
  fi
}

# Fails if the command prints anything.
silent() {
  local output
  output=$("$@" || true)
  echo "$output"
  [[ -z $output ]]
}

finish() {
  local skips=
  ((skipped == 0)) || skips=", $skipped skipped"
  echo "$passed passed, $failed failed$skips"
  ((failed == 0))
}

# use_prefix PREFIX: makes an installed frit the one that builds and programs find.
use_prefix() {
  libdir=$(dirname "$(find "$1" -name libfrit.so)")
  export PATH=$1/bin:$PATH PKG_CONFIG_PATH=$libdir/pkgconfig LD_LIBRARY_PATH=$libdir
}

# build_with PACKAGE FILE...: compiles ./program as a user would.
build_with() {
  # shellcheck disable=SC2046
  cc -std=c11 -Wall -Wextra -Werror "${@:2}" -o program $(pkg-config --cflags --libs "$1") -lm
}

main_example() {
  cp "$source_dir"/examples/slogdet.{c,frit} .
  build_with frit slogdet.c
  ./program
  frit bench slogdet.frit --json | grep fused_ms
}
