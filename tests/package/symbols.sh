#!/usr/bin/env bash
# usage: symbols.sh LIBRARY_FOLDER [--update]
# Compares what each library exports with the list in symbols/. A public name is never removed:
# after adding one, run this with --update. That also rewrites the macros of frit/lines.h.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

libraries=$(realpath "$1")
lists=$source_dir/tests/package/symbols

exports() { nm --defined-only --extern-only --format=just-symbols "$@" | LC_ALL=C sort; }

declared() {
  cat "$source_dir"/include/frit/*.h | grep -v '^#' | tr '\n' ' ' |
    grep -oE 'FRIT_API [^(]*\(' | grep -oE 'frit_\w+\($' | tr -d '(' | LC_ALL=C sort
}

# The start of lines.h, then a macro for each function that records ops.
lines_header() {
  sed '/^\/\* One for each/q' "$lines"
  cat "$source_dir"/include/frit/*.h | grep -v '^#' | tr '\n' ' ' |
    grep -oE 'FRIT_API [^(]*\([^)]*\)' | grep -E '\(.*(frit_(builder|ops?|variables))\b' |
    grep -oE 'frit_\w+\(' | tr -d '(' | grep -vE '^frit_(builder_|op_|named$)' | LC_ALL=C sort |
    sed 's/.*/#define &(...) FRIT_HERE(&(__VA_ARGS__))/'
  printf '// clang-format on\n\n#endif\n'
}

lines=$source_dir/include/frit/lines.h
if [[ ${2:-} == --update ]]; then
  updated=$(lines_header)
  echo "$updated" >"$lines"
fi
check "lines.h covers each function that records" diff "$lines" <(lines_header)

for shared in "$libraries"/libfrit*.so; do
  name=$(basename "$shared" .so)
  [[ ${2:-} != --update ]] || exports --dynamic "$shared" >"$lists/$name.txt"
  check "$name.so exports its list" diff "$lists/$name.txt" <(exports --dynamic "$shared")
  check "$name.a exports its list" diff "$lists/$name.txt" <(exports "${shared%.so}.a")
done
check "the lists hold what the headers declare" diff <(declared) <(LC_ALL=C sort -u "$lists"/*.txt)
finish
