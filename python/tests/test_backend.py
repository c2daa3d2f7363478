"""frit as JAX's compiler."""

import gc
import pickle
import weakref

import jax
import jax.numpy as jnp
import numpy as np
import pytest
import scipy.linalg
from jax.experimental import io_callback, serialize_executable, sparse

import frit.jax


@pytest.fixture(autouse=True)
def backend():
    frit.jax.enable(strict=True)
    yield
    frit.jax.disable()


def normal(*shape):
    return np.random.default_rng(0).normal(size=shape).astype(np.float32)


def refused(x):
    return x.astype(jnp.float8_e5m2).astype(x.dtype)


def test_jit_eager_grad_and_vmap():
    a = normal(50, 4, 4)
    log = jax.jit(lambda a: jnp.linalg.slogdet(a).logabsdet)
    np.testing.assert_allclose(log(a), np.linalg.slogdet(a).logabsdet, atol=1e-4)
    np.testing.assert_allclose(jax.vmap(jax.grad(log))(a), np.linalg.inv(a).mT, rtol=1e-2)
    np.testing.assert_allclose(jnp.sin(a), np.sin(a), atol=1e-6)
    assert frit.jax.report().compiled["jit_sin"] == 1


@pytest.mark.parametrize(
    "function",
    [
        lambda a: jax.random.normal(jax.random.key(1), a.shape),
        lambda a: (jnp.exp2(a), jnp.log2(abs(a)), jax.lax.erfc(a), jax.lax.lgamma(abs(a))),
        lambda a: jnp.sort(abs(jnp.linalg.eigvals(a))),
        lambda a: jax.scipy.linalg.hessenberg(a, calc_q=True),
        lambda a: jax.lax.linalg.tridiagonal(a + a.T)[1:3],
        lambda a: jax.scipy.linalg.qr(a, pivoting=True),
        lambda a: jax.lax.linalg.tridiagonal_solve(a[0].at[0].set(0), a[1], a[2].at[-1].set(0), a),
        lambda a: jax.lax.ragged_dot(a, jnp.stack([a, -a]), jnp.array([2, 3])),
        lambda a: sparse.BCSR.fromdense(a * (a > 0), nse=20) @ a,
        lambda a: sparse.BCSR.fromdense(a * (a > 0), nse=20) @ a[0],
    ],
)
def test_agreement_with_xla(function):
    ours = jax.jit(function)(normal(6, 6))
    frit.jax.disable()
    theirs = jax.jit(function)(normal(6, 6))
    for a, b in zip(jax.tree.leaves(ours), jax.tree.leaves(theirs), strict=True):
        np.testing.assert_allclose(a, b, rtol=1e-4, atol=1e-4)


def test_schur():
    a = normal(5, 5)
    t, z = jax.scipy.linalg.schur(a)
    np.testing.assert_allclose(z @ t @ z.T, a, atol=1e-5)
    np.testing.assert_allclose(np.diag(t), np.diag(scipy.linalg.schur(a)[0]), atol=1e-4)


def test_subnormals_are_kept():
    x = np.float32(1e-39)
    assert np.asarray(jax.jit(lambda x: x * 2)(x)) == 2 * x > 0


def test_donation_reuses_the_buffer():
    x = jnp.arange(1000.0)
    address = x.unsafe_buffer_pointer()
    total, y = jax.jit(lambda x: (x.sum(), x[::-1]), donate_argnums=0)(x)
    assert x.is_deleted()
    assert y.unsafe_buffer_pointer() == address
    assert total == 499500
    np.testing.assert_array_equal(y, np.arange(1000)[::-1])


def test_strict_mode_names_the_cause_and_the_line():
    with pytest.raises(frit.Error, match=r"cannot compile jit_refused: .*f8E5M2"):
        jax.jit(refused)(1.0)


def test_a_fallback_warns_once_and_is_reported():
    frit.jax.enable(strict=False)
    with pytest.warns(frit.jax.FallbackWarning, match="f8E5M2") as warned:
        assert jax.jit(refused)(1.0) == 1
        jax.jit(refused)(normal(2))
    assert [warning.filename for warning in warned] == [__file__]
    report = frit.jax.report()
    assert report.fallbacks.total() == 2
    assert "2 fell back to XLA:\n  jit_refused" in str(report)


def test_disable_gives_compiling_back():
    f = jax.jit(lambda x: x + 1)
    assert "frit_program" in f.lower(1.0).compile().as_text()
    frit.jax.disable()
    assert "frit_program" not in f.lower(1.0).compile().as_text()


def test_a_changed_hook_is_a_clear_error(monkeypatch):
    frit.jax.disable()
    monkeypatch.setattr("jax._src.compiler.compile_or_get_cached", lambda client, module: None)
    with pytest.raises(frit.Error, match="compile_or_get_cached has changed"):
        frit.jax.enable()


def test_effects_run_in_order_and_only_when_reached(capsys):
    def step(i, x):
        jax.lax.cond(i % 2, lambda: jax.debug.print("odd {}", i, ordered=True), lambda: None)
        jax.debug.print("x {}", x, ordered=True)
        return 2 * x

    assert jax.jit(lambda x: jax.lax.fori_loop(0, 3, step, x))(1) == 8
    jax.effects_barrier()
    assert capsys.readouterr().out == "x 1\nodd 1\nx 2\nx 4\n"


def test_an_unused_io_callback_runs_for_each_example():
    seen = []
    jax.jit(jax.vmap(lambda x: io_callback(seen.append, None, x)))(jnp.arange(3))
    jax.effects_barrier()
    assert sorted(map(int, seen)) == [0, 1, 2]


def test_a_pure_callback_runs_once_for_each_call():
    seen = []

    def halve(x):
        seen.append(x)
        return np.asarray(x) / 2

    @jax.jit
    def f(x):
        return jax.lax.cond(x[0] > 0, lambda: jax.pure_callback(halve, x, x), lambda: x)

    assert [float(f(jnp.full(2, x))[1]) for x in (-1.0, 2.0, 4.0, -3.0)] == [-1, 1, 2, -3]
    assert [float(x[0]) for x in seen] == [2, 4]


def test_a_callback_that_raises():
    def fail(x):
        raise KeyError("no such sensor")

    with pytest.raises(jax.errors.JaxRuntimeError, match="KeyError: 'no such sensor'"):
        jax.jit(lambda x: jax.pure_callback(fail, x, x))(jnp.ones(2)).block_until_ready()


def test_callbacks_are_freed_with_their_function():
    def double(x):
        return 2 * np.asarray(x)

    alive = weakref.ref(double)
    assert jax.jit(lambda x, f=double: jax.pure_callback(f, x, x))(jnp.ones(())) == 2
    del double
    jax.clear_caches()
    gc.collect()
    assert alive() is None


def test_an_equinox_check_raises_its_own_message():
    eqx = pytest.importorskip("equinox")
    root = eqx.filter_jit(lambda x: jnp.sqrt(eqx.error_if(x, x < 0, "a negative mass")))
    assert root(jnp.array(4.0)) == 2
    with pytest.raises(eqx.EquinoxRuntimeError, match="a negative mass"):
        root(jnp.array(-4.0))
    assert root(jnp.array(9.0)) == 3


def test_a_serialised_executable_loads_again():
    compiled = jax.jit(lambda x: 3 * x).lower(1.0).compile()
    stored = pickle.dumps(serialize_executable.serialize(compiled))
    assert serialize_executable.deserialize_and_load(*pickle.loads(stored))(2.0) == 6


WHICH_COMPILER = """
import jax, sys
f = jax.jit(lambda x: x + 1).lower(1.0).compile()
print(f(1.0), "frit_program" in f.as_text(), "frit" in sys.modules)
"""


def test_the_platform_name_and_the_persistent_cache(script, tmp_path):
    cache = {
        "JAX_COMPILATION_CACHE_DIR": str(tmp_path / "cache"),
        "JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS": "0",
    }
    assert script(WHICH_COMPILER, JAX_PLATFORMS="frit", **cache).stdout == "2.0 True True\n"
    entries = set((tmp_path / "cache").rglob("*"))
    assert any(path.parent.name == "frit" for path in entries)
    again = script(WHICH_COMPILER, JAX_PLATFORMS="frit", JAX_LOG_COMPILES="1", **cache)
    assert again.stdout == "2.0 True True\n"
    assert "cache hit" in again.stderr
    assert set((tmp_path / "cache").rglob("*")) == entries
    assert script(WHICH_COMPILER, JAX_PLATFORMS="cpu", **cache).stdout == "2.0 False False\n"


def test_strict_mode_from_the_environment(script):
    text = "import jax, numpy; jax.pmap(lambda x: x + 1)(numpy.ones(2))"
    result = script(text, JAX_PLATFORMS="frit", FRIT_STRICT="1", JAX_NUM_CPU_DEVICES="2")
    assert "frit.Error" in result.stderr
    assert "it spans 2 devices" in result.stderr


def test_ctrl_c_stops_a_loop(script):
    result = script(
        """
import os, signal, threading, jax, jax.numpy as jnp
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts ignoring it
f = jax.jit(lambda x: jax.lax.while_loop(lambda x: x < 2, jnp.cos, x))
f(3.0).block_until_ready()
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    f(0.0).block_until_ready()
except KeyboardInterrupt:
    print("stopped", f(3.0))
""",
        JAX_PLATFORMS="frit",
    )
    assert result.stdout == "stopped 3.0\n", result.stderr
