#!/usr/bin/env bash
# Checks that each folder includes only what it may.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

# forbid PATTERN FOLDER...: no file there includes a path that starts with the pattern.
forbid() {
  cd "$source_dir"
  silent grep -rnE --include='*.[ch]' --include='*.def' "^ *# *include *[<\"]($1)" "${@:2}"
}

# only PATTERN PLACES: such includes are found only in paths that start with one of the places.
only() {
  cd "$source_dir"
  silent grep -vE "^($2)" \
    <(grep -rlE "^ *# *include *[<\"]($1)" include runtime ir builder lower jit tools)
}

check "no path climbs out of a folder" forbid '\.\./' include runtime ir builder lower jit tools
check "runtime/ is private" only runtime/ 'runtime|ir|builder|lower|jit'
check "ir/ is for the compiler" only ir/ 'ir|builder|lower|jit'
check "builder/ is for the builder and the JIT" only builder/ 'builder|jit'
check "lower/ is for itself and the JIT" only lower/ 'lower|jit'
check "jit/ is on top" only jit/ jit
check "the product does not use the tests" forbid tests/ include runtime ir builder lower jit tools
check "LLVM stays in the back end" only llvm 'lower|jit'
check "BLAS and LAPACK stay in the runtime" only 'cblas|lapack' 'runtime|tools/bench'
check "MPI is optional" only '(frit/)?mpi\.h' 'include/frit/mpi\.h|runtime/mpi/'
check "DLPack is optional" only '(frit|dlpack)/dlpack\.h' 'include/frit/dlpack\.h|runtime/'
check "the Python package uses the public API" forbid '(runtime|ir|builder|lower|jit|tests)/' python
check "examples use the public API" forbid '(runtime|ir|builder|lower|jit|tests)/' examples
finish
