#!/usr/bin/env bash
# usage: check.sh BUILD_FOLDER RELEASES_FOLDER
# Holds a build to the promises made by each release in releases.txt: what was built with that
# release still runs, and what it wrote still gives its results. Each release is built once, from
# git's history, into RELEASES_FOLDER.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/../package/common.sh"

here=$source_dir/tests/compat
new_libs=$(realpath "$1")/tools/package
releases=$(realpath -m "$2")

# old COMMAND... and new COMMAND...: runs it with the release's libraries, or with the build's.
old() { LD_LIBRARY_PATH=$release/prefix/lib "$@"; }
new() { LD_LIBRARY_PATH=$new_libs "$@"; }

# Builds the release's libraries and tool. Optimising them would only take longer.
build_release() {
  [[ ! -e $release/done ]] || return 0
  rm -rf "$release"
  mkdir -p "$release/source"
  git -C "$source_dir" archive "$commit" | tar -x -C "$release/source"
  meson setup "$release/build" "$release/source" --prefix="$release/prefix" --libdir=lib \
    --buildtype=debug -Dtests=disabled -Dmpi=enabled
  meson install -C "$release/build" --quiet
  rm -r "$release/build"
  touch "$release/done"
}

# link_old COMPILER PACKAGES FILE...: makes ./program with the release's headers and libraries.
link_old() {
  # shellcheck disable=SC2046,SC2086
  "$1" "${@:3}" -o program $(PKG_CONFIG_PATH=$release/prefix/lib/pkgconfig pkg-config --cflags --libs $2) -lm
  expect_new_libraries ./program
}

expect_new_libraries() {
  new ldd "$1" | grep libfrit >libraries
  silent grep -vF "=> $new_libs/" libraries
}

# ---- The libraries and their headers ----

# Functions and enumerators may be added. A type that the headers leave opaque may change.
same_abi() {
  opaque_types >suppressions
  abidiff --no-added-syms --no-default-suppression --fail-no-debug-info \
    --suppressions suppressions "$release/prefix/lib/$1" "$new_libs/$1"
}

opaque_types() {
  local name headers=("$release"/prefix/include/frit/*.h)
  grep -ohE 'struct \w+' "${headers[@]}" | cut -d' ' -f2 | sort -u | while read -r name; do
    grep -qE "struct $name \{" "${headers[@]}" || printf '[suppress_type]\n name = %s\n' "$name"
  done
}

# abidiff sees neither macros nor the enumerators that are passed as plain integers.
same_constants() {
  local headers=(-I"$release/prefix/include" -include frit/frit.h -x c)
  {
    echo '#include <stdio.h>'
    echo 'int main(void) {'
    {
      cc -E "${headers[@]}" /dev/null | grep -oE '\bFRIT_\w+'
      cc -E -dM "${headers[@]}" /dev/null | awk '/^#define FRIT_[A-Z0-9_]* \(?-?[0-9]/ { print $2 }'
    } | sort -u | sed 's/.*/printf("& %lld\\n", (long long)&);/'
    echo '}'
  } >constants.c
  cc "${headers[@]}" constants.c -o old
  cc -I"$source_dir/include" -include frit/frit.h constants.c -o new
  ./old | grep FRIT_MAX_RANK
  diff <(./old) <(./new)
}

# ---- Programs that were built with the release ----

# example FILE: it checks its own results, and its source must still compile.
example() {
  local compiler=cc packages=frit launcher=()
  cp -r "$(dirname "$1")/." .
  case $1 in
  *.cpp) compiler=c++ ;;
  *.f90) compiler=gfortran ;;
  */mpi/*)
    compiler=mpicc packages="frit frit-mpi"
    launcher=(mpirun --allow-run-as-root --oversubscribe -n 2 --mca btl "self,vader"
      --mca btl_vader_single_copy_mechanism none)
    ;;
  esac
  link_old "$compiler" "$packages" "$1"
  new "${launcher[@]}" ./program </dev/null
  "$compiler" -fsyntax-only -Wall -Werror -I"$source_dir/include" "$1"
}

ahead_of_time_example() {
  local folder=$release/source/examples/ahead_of_time
  old "$release/prefix/bin/frit" compile "$folder/gram.frit" --output gram
  link_old cc frit-runtime -I. "$folder/main.c" gram.o
  new ./program
}

tool() {
  expect_new_libraries "$release/prefix/bin/frit"
  new "$release/prefix/bin/frit" check "$release"/source/tests/builder/stablehlo/cases/*.mlir
}

# ---- Files that the release wrote ----

build_forms() {
  link_old cc frit "$here/forms.c"
  cp program "$scratch/forms"
}

# same_results PROGRAM: as written, printed, saved and compiled ahead of time by the release.
same_results() {
  old "$scratch/forms" write "$1"
  cc -shared ahead.o -o ahead.so -lsleef -lm
  for form in "$1" printed.frit saved ./ahead.so; do
    old "$scratch/forms" record "$form" results
    new "$scratch/forms" compare "$form" results
  done
}

check_release() {
  local file
  for file in "$release"/prefix/lib/libfrit*.so; do
    check "$version: the ABI of ${file##*/}" same_abi "${file##*/}"
  done
  check "$version: the headers' constants" same_constants
  while read -r file; do
    check "$version: the example ${file#*/source/}" example "$file"
  done < <(find "$release/source/examples" -regex '.*\.\(c\|cpp\|f90\)' -not -path '*/ahead_of_time/*')
  check "$version: the ahead-of-time example" ahead_of_time_example
  check "$version: the tool" tool
  check "$version: forms.c" build_forms
  for file in "${programs[@]}"; do
    check "$version: the files written for ${file#"$here"/}" same_results "$file"
  done
}

programs=()
shopt -s nullglob
while read -r -u 3 version commit; do
  release=$releases/$commit
  programs+=("$here/$version"/*.frit)
  if [[ ! -e $release/done ]] && ! git -C "$source_dir" cat-file -e "$commit^{commit}" 2>/dev/null; then
    echo "SKIPPED: this checkout lacks release $version ($commit)."
    echo "  To check it, use a full clone, or run: git fetch --unshallow"
    skipped=$((skipped + 1))
    continue
  fi
  check "$version: building the release" build_release
  [[ ! -e $release/done ]] || check_release
done 3< <(grep -v '^#' "$here/releases.txt")
finish
