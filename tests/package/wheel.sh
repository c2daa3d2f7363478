#!/usr/bin/env bash
# usage: wheel.sh WHEEL
# Installs the wheel into fresh virtual environments outside the checkout, and tests it there: with
# the oldest JAX that frit supports, and with the newest. The newest needs Python 3.12, which comes
# from NEWER_PYTHON or else from micromamba. With FRIT_SHARED_DIR, a slice of JAX's harnesses runs.
# shellcheck source=tests/package/common.sh
source "$(dirname "$0")/common.sh"

wheel=$(realpath "$1")
harnesses=${FRIT_SHARED_DIR:+$(realpath "$FRIT_SHARED_DIR")/jax_harnesses.py}

# try_with NAME PYTHON REQUIREMENT...
try_with() {
  local folder=$scratch/$1
  "$2" -m venv "$folder"
  "$folder/bin/pip" install --quiet --no-compile "$wheel" pytest absl-py scipy "${@:3}"
  "$folder/bin/python" -m pytest --quiet -p no:cacheprovider --rootdir "$source_dir" \
    --config-file "$source_dir/pyproject.toml" "$source_dir/python/tests"
  # The harnesses of eig compare the signs of eigenvectors, which vary with the build of LAPACK.
  [[ -z $harnesses ]] ||
    "$folder/bin/python" "$harnesses" --every 47 --only '^(?!eig_)' \
      --lib "$folder"/lib/*/site-packages/frit/lib/libfrit.so
}

if [[ -z ${NEWER_PYTHON:-} ]] && command -v micromamba >/dev/null; then
  micromamba create --yes --quiet --prefix "$scratch/newer" --channel conda-forge python=3.12
  NEWER_PYTHON=$scratch/newer/bin/python
fi

check "the wheel is under 40 MB" test "$(stat -c %s "$wheel")" -lt 40000000
check "JAX 0.10.2" try_with oldest /usr/bin/python3 jax==0.10.2 diffrax==0.7.2
if [[ -n ${NEWER_PYTHON:-} ]]; then
  check "the newest JAX" try_with newest "$NEWER_PYTHON" jax
else
  echo "The newest JAX is not tested: set NEWER_PYTHON, or install micromamba"
  skipped=1
fi
finish
