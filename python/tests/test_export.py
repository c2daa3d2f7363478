"""frit.jax.export, JAX's symbolic shapes, and the examples."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

import frit.jax

EXAMPLES = Path(__file__).parents[2] / "examples"
MAIN = """
#include "model.h"
#include <stdio.h>
int main(void) {
  frit_error *error = NULL;
  float x[] = {%s}, y[3];
  if (model_call(model_load(NULL, &error), %s x, y, &error))
    printf("%%g %%g %%g", y[0], y[1], y[2]);
  else
    puts(frit_error_message(error));
}
"""


def build_and_run(folder, *files):
    subprocess.run(["cc", "-I.", *files, *frit.c_flags()], cwd=folder, check=True)
    return subprocess.check_output([folder / "a.out"], text=True)


def run_model(folder, numbers, sizes=""):
    (folder / "main.c").write_text(MAIN % (numbers, sizes))
    return build_and_run(folder, "main.c", "model.o")


def vector(extent):
    return jax.ShapeDtypeStruct(jax.export.symbolic_shape(extent), np.float32)


@pytest.mark.parametrize(("extent", "sizes"), [("3", ""), ("n", "3,")])
def test_a_c_program_calls_the_function(tmp_path, extent, sizes):
    frit.jax.export(lambda x: x * jnp.cos(x - x[0]).max(), vector(extent), path=tmp_path / "model")
    assert run_model(tmp_path, "1, 2, 3", sizes) == "1 2 3"


def test_a_callback_fails_only_when_reached(tmp_path):
    def f(x):
        return jax.lax.cond(x[0] < 0, lambda: jax.pure_callback(np.abs, x, x), lambda: 2 * x)

    frit.jax.export(f, vector("3"), path=tmp_path / "model")
    assert run_model(tmp_path, "1, 2, 3") == "2 4 6"
    assert "test_export.py" in run_model(tmp_path, "-1, 2, 3")


def test_a_failed_export_writes_nothing(tmp_path):
    with pytest.raises(frit.Error, match="C identifier"):
        frit.jax.export(jnp.sin, vector("3"), path=tmp_path / "my model")
    assert not any(tmp_path.iterdir())


def test_a_symbolic_program_that_needs_its_sizes():
    spread = jax.jit(lambda x: jax.lax.pad(x, 0.0, [(0, 0, x.shape[0])]))
    exported = jax.export.export(spread)(vector("n"))
    f = frit.compile(text=exported.mlir_module())
    for count in 3, 8, 3:
        x = jnp.arange(count, dtype=np.float32)
        np.testing.assert_array_equal(f(x), np.diag(np.arange(count)).ravel())
    assert "f32[8]" in f.dump("built")


def run_example(folder, path):
    environment = os.environ | {"JAX_PLATFORMS": "frit", "FRIT_STRICT": "1"}
    subprocess.run([sys.executable, EXAMPLES / path], cwd=folder, env=environment, check=True)


def test_the_diffrax_example(tmp_path):
    pytest.importorskip("diffrax")
    run_example(tmp_path, "diffrax/pendulum.py")
    shutil.copy(EXAMPLES / "diffrax/main.c", tmp_path)
    assert "too many steps" in build_and_run(tmp_path, "main.c", "pendulum.o")


def test_the_mjx_example(tmp_path):
    if not any(Path(folder, "mujoco/mjx").exists() for folder in sys.path):
        pytest.skip("MuJoCo MJX is not installed")
    run_example(tmp_path, "mjx/cart_pole.py")
