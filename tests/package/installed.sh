#!/usr/bin/env bash
# usage: installed.sh BUILD_FOLDER PREFIX
# Installs the build under a scratch folder, and uses it from there as other projects would.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

prefix=$scratch/root$2
meson install -C "$1" --no-rebuild --quiet --destdir "$scratch/root"
use_prefix "$prefix"
sed -i "s|^prefix=.*|prefix=$prefix|" "$libdir"/pkgconfig/*.pc
examples=$source_dir/examples

header_stands_alone() {
  local flags=(-Wall -Wextra -pedantic -Werror -fsyntax-only -I"$prefix/include")
  cc -std=c11 "${flags[@]}" -x c - <<<"#include <frit/$1>"
  c++ -std=c++17 "${flags[@]}" -x c++ - <<<"#include <frit/$1>"
  [[ $1 == dlpack.h || $1 == frit.h || $1 == lines.h ]] || grep -F "<frit/$1>" "$prefix/include/frit/frit.h"
}

static_library() {
  # shellcheck disable=SC2046
  cc "$examples/slogdet.c" -o program \
    $(pkg-config --cflags --libs --static frit | sed 's/-lfrit /-l:libfrit.a /')
  ldd program | silent grep libfrit
  ./program
}

ahead_of_time() {
  frit compile "$examples/ahead_of_time/gram.frit" --output gram
  build_with frit-runtime -I. "$examples/ahead_of_time/main.c" gram.o
  ldd program | silent grep -i llvm
  ./program
}

core_has_no_mpi() { ldd "$libdir/libfrit.so" | silent grep -i libmpi; }

cmake_project() {
  cmake -G Ninja -S "$examples/cmake" -B . -DCMAKE_PREFIX_PATH="$prefix"
  cmake --build .
  ./solve
}

# cmake_finds ANSWER ARGUMENTS: find_package(frit ARGUMENTS) gives that answer, 1 or 0, even when
# frit was found before.
cmake_finds() {
  cat >CMakeLists.txt <<END
cmake_minimum_required(VERSION 3.19)
project(user NONE)
find_package(frit REQUIRED)
find_package(frit $2)
if(NOT frit_FOUND EQUAL $1)
  message(FATAL_ERROR "frit_FOUND is \${frit_FOUND}")
endif()
END
  cmake -G Ninja -S . -B build -Dfrit_DIR="$libdir/cmake/frit"
}

# guest BLAS_BUILD CASE [LINKER ARGUMENT...]: a case of guest.c, with one of Debian's builds of
# OpenBLAS, or else with the system's.
guest() {
  cc -shared -fPIC "$source_dir/tests/package/other_blas.c" -o libother.so
  build_with frit -D_GNU_SOURCE -fopenmp "$source_dir/tests/package/guest.c" -Wl,--no-as-needed "${@:3}"
  LD_LIBRARY_PATH+=:/usr/lib/$(cc -print-multiarch)/openblas-$1
  ./program "$2" 2>errors || { cat errors; false; }
  silent cat errors
}

run_cpp() {
  # shellcheck disable=SC2046
  c++ -std=c++17 -Wall -Wextra -Wshadow -pedantic -Werror "$1" -o program \
    $(pkg-config --cflags --libs frit)
  ./program
}

fortran_program() {
  # shellcheck disable=SC2046
  gfortran -std=f2018 -Wall -Werror "$examples/fortran/solve.f90" -o program $(pkg-config --libs frit)
  ./program
}

# Figures that are measured or estimated differ between machines. Line numbers do not.
without_figures() { sed -E 's/(^|[ (+-])[0-9][0-9.e+]*/\1N/g; s/N [num]?s /N s /; s/threads?/thread/g; s/ +/ /g'; }

# The commands after "$ " must print each other line, "..." aside. The manual's .frit programs are
# at hand, each under the name of its last function.
doc_session() {
  for program in "$scratch"/*.frit; do
    cp "$program" "$(sed -nE 's/^func (\w+).*/\1/p' "$program" | tail -n 1).frit"
  done
  sed -n 's/^\$ //p' "$1" | { bash || true; } 2>&1 | without_figures | tee printed
  grep -vE '^(\$ | *\.\.\.$|$)' "$1" | without_figures | silent grep -vxFf printed
}

# doc_sample FILE: a C or C++ program must run, and a .frit program must compile.
doc_sample() {
  if [[ $1 == *.frit ]]; then
    frit dump "$1" --stage asm
  elif [[ $1 == *.console ]]; then
    doc_session "$1"
  elif [[ $1 == *.cpp ]]; then
    run_cpp "$1"
  else
    build_with frit "$1"
    ./program
  fi
}

# Writes each complete sample to a file that is named after its page and line.
extract_doc_samples() {
  awk -v folder="$scratch" '
    /^```/ && kind {
      if (kind == "frit" || kind == "console" || text ~ /int main\(/) {
        printf "%s", text > path; close(path); print path
      }
      kind = ""
    }
    kind { text = text $0 "\n" }
    /^```(c|cpp|console|frit)$/ {
      kind = substr($0, 4); text = ""
      page = FILENAME; sub(/.*\//, "", page)
      path = folder "/" page "-" FNR "." kind
    }' "$source_dir"/README.md "$source_dir"/docs/*.md
}

check "the main example, through pkg-config" main_example
check "the static library" static_library
check "ahead-of-time output, without LLVM" ahead_of_time
check "the core library does not link MPI" core_has_no_mpi
check "CMake and C++" cmake_project
version=$(pkg-config --modversion frit)
for request in "0.1...$version" "0...<99" "COMPONENTS runtime tool" "OPTIONAL_COMPONENTS gpu"; do
  check "CMake accepts $request" cmake_finds 1 "$request"
done
for request in "0...<$version" "0...0.0.9" "98...99" "COMPONENTS runtime gpu"; do
  check "CMake refuses $request" cmake_finds 0 "$request"
done
for blas in pthread openmp serial; do
  check "a crowd of callers in OpenBLAS ($blas)" guest $blas crowd
  check "the host's thread settings ($blas)" guest $blas settings
  check "another BLAS, loaded first ($blas)" guest $blas factor ./libother.so
done
check "another BLAS, loaded later" guest pthread load_other
check "the C++ header" run_cpp "$source_dir/tests/package/wrapper.cpp"
check "Fortran" fortran_program
check "Python" "${PYTHON:-/usr/bin/python3}" "$examples/python/slogdet.py"
check "the man page" test -s "$prefix/share/man/man1/frit.1"
for header in "$prefix"/include/frit/*.h; do
  name=$(basename "$header")
  [[ $name == mpi.h ]] || check "$name in C and C++" header_stands_alone "$name"
done
mapfile -t samples < <(extract_doc_samples)
for sample in "${samples[@]}"; do
  check "the sample at $(basename "$sample")" doc_sample "$sample"
done
finish
