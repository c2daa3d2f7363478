#!/usr/bin/env bash
# usage: plans.sh TOOL [--update]
# Each file in plans/ is a program and then, in lines that start with "#|", its schedule for AVX-512.
# One that is a single kernel there must be so for other CPUs too.
# After a change that means to alter schedules, run this with --update, and check each difference
# against the file's first line.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/../package/common.sh"

tool=$(realpath "$1")

# Without the estimates, the table and the inlined ops, which change more often than the decisions.
schedule() {
  "$tool" dump "$1" --stage fused --cpu "$2" |
    sed -E '2,/^$/d; /^ *(estimate|items|one item)/d; /^ *%.* = /{/  -> /!d}; s/ \{.*\} :/ :/; s/^/#| /'
}

is_expected() {
  diff <(grep '^#|' "$1") <(schedule "$1" x86-64-v4)
  grep -q '^#| 1 kernel,' "$1" || return 0
  for cpu in x86-64-v3 aarch64; do schedule "$1" $cpu | grep '^#| 1 kernel, no intermediate'; done
}

for file in "$source_dir"/tests/lower/plans/*.frit; do
  if [[ ${2:-} == --update ]]; then
    updated=$(grep -v '^#|' "$file" && schedule "$file" x86-64-v4)
    echo "$updated" >"$file"
  fi
  check "$(basename "$file")" is_expected "$file"
done
finish
