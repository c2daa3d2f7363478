"""frit.compile, and direct calls."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import ml_dtypes
import numpy as np
import pytest

import frit

SLOGDET = "func f(%a: f64[n,5,5]) { %sign, %log = slogdet %a return %sign, %log }"
ADD = "func sum(%a: {0}[n,3], %b: {0}[n,3]) {{ %c = add %a, %b return %c }}"
STABLEHLO = """func.func @main(%x: tensor<2xf32>) -> tensor<2xf32> {
  %y = stablehlo.negate %x : tensor<2xf32>
  return %y : tensor<2xf32>
}"""


@pytest.fixture(scope="module")
def add():
    return frit.compile(text=ADD.format("f32"))


def ramp(*shape, dtype=np.float32):
    return np.arange(np.prod(shape)).reshape(shape).astype(dtype)


@pytest.mark.parametrize("count", [0, 1, 1000])
def test_sizes_come_from_the_shapes(count):
    a = np.random.default_rng(0).normal(size=(count, 5, 5))
    np.testing.assert_allclose(frit.compile(text=SLOGDET)(a), np.linalg.slogdet(a), atol=1e-10)


def test_a_large_matrix_reaches_the_bundled_blas():
    a = np.random.default_rng(0).normal(size=(400, 400))
    f = frit.compile(text="func f(%a: f64[400,400]) { %v = eigh %a {vectors = false} return %v }")
    np.testing.assert_allclose(f(a), np.linalg.eigvalsh(a), atol=1e-10)


@pytest.mark.parametrize(
    ("name", "dtype"),
    [(f"{d.kind}{8 * d.itemsize}", d) for d in map(np.dtype, "bhilBHILefdFD")]
    + [("bf16", ml_dtypes.bfloat16)],
)
def test_every_type(name, dtype):
    a = ramp(4, 3, dtype=dtype)
    got = frit.compile(text=ADD.format(name))(a, a)
    assert got.dtype == dtype
    assert (got == a + a).all()


def test_numbers_take_the_type_of_the_parameter():
    text = "func f(%p: bool, %x: f32, %i: u8) { %y = convert %i {type = f32} "
    f = frit.compile(text=text + "%z = select %p, %x, %y return %z }")
    assert f(True, 0.5, 7) == 0.5
    assert f(np.False_, 1, np.uint8(7)) == 7
    with pytest.raises(frit.Error, match=r"argument 2 must be u8\[\], got f64\[\]"):
        f(True, 0.5, 7.5)


def test_any_layout_of_an_argument(add):
    a = ramp(6, 3)
    records = np.zeros((6, 3), [("tag", "u1"), ("x", "f4")])
    records["x"] = a
    frozen = a.copy()
    frozen.flags.writeable = False
    row = np.broadcast_to(a[1], a.shape)
    for view in np.asfortranarray(a), a[::-1], a.astype(">f4"), records["x"], frozen, row:
        np.testing.assert_array_equal(add(view, a), view + a)


def test_dlpack(add):
    class Foreign:
        def __init__(self, array):
            self.__dlpack__ = array.__dlpack__

    a, out = ramp(4, 3), np.zeros((4, 3), np.float32)
    add(Foreign(a), Foreign(a[::-1]), out=Foreign(out))
    np.testing.assert_array_equal(out, a + a[::-1])


def test_out_is_filled_and_returned(add):
    a, wide = ramp(4, 3), np.zeros((4, 6), np.float32)
    out = wide[:, ::2]
    assert add(a, a, out=out) is out
    np.testing.assert_array_equal(out, 2 * a)
    assert not wide[:, 1::2].any()
    add(a, a, out=[a])
    np.testing.assert_array_equal(a, out)


def test_more_arrays_than_fit_on_the_stack():
    names = [f"%x{i}" for i in range(40)]
    parameters = ", ".join(f"{name}: i32" for name in names)
    f = frit.compile(text=f"func f({parameters}) {{ return {', '.join(reversed(names))} }}")
    assert [int(x) for x in f(*range(40))] == list(reversed(range(40)))


@pytest.mark.parametrize(
    ("args", "out", "message"),
    [
        ((ramp(2, 3), ramp(2, 3, dtype="d")), None, r"1 must be f32\[n,3\].*got f64\[2,3\]"),
        ((ramp(2, 3), ramp(4, 3)), None, r"with n = 2, got f32\[4,3\]"),
        ((ramp(3), ramp(3)), None, r"0 must be f32\[n,3\], got f32\[3\]"),
        ((ramp(2, 3), "text"), None, "1 must have the type f32, got <U4"),
        ((ramp(2, 3),), None, "needs 2 arguments, got 1"),
        ((ramp(2, 3),) * 2, ramp(3, 3), r"result 0 must be f32\[n,3\] with n = 2"),
        ((ramp(2, 3),) * 2, np.broadcast_to(ramp(3), (2, 3)), "result 0 is read-only"),
        ((ramp(2, 3),) * 2, ramp(2, 3, dtype=">f4"), "result 0 is byte-swapped"),
        ((ramp(2, 3),) * 2, 1.0, "result 0 is not an array"),
        ((ramp(2, 3),) * 2, (), "needs 1 result, got 0"),
    ],
)
def test_a_wrong_call_names_the_cause(add, args, out, message):
    with pytest.raises(frit.Error, match=message):
        add(*args, out=out)


@pytest.mark.parametrize(
    ("name", "text"),
    [("é.mlir", STABLEHLO), ("f.FRIT", "# minus\nfunc f(%x: f32[2]) {\n%y = negate %x return %y}")],
)
def test_files_and_text_as_people_save_them(tmp_path, name, text):
    saved = "\ufeff" + text.replace("\n", "\r\n")
    (tmp_path / name).write_bytes(saved.encode())
    for f in frit.compile(tmp_path / name), frit.compile(text=saved):
        np.testing.assert_array_equal(f(ramp(2)), [0, -1])


@pytest.mark.parametrize(
    ("options", "code", "message"),
    [
        ({}, "argument", "either a path or text="),
        ({"path": "missing.frit"}, "system", "cannot read missing.frit"),
        ({"path": "f.txt"}, "argument", "must end in .frit or .mlir"),
        ({"text": "func f() { %x = nothing }"}, "parse", "<text>:1:17"),
        ({"text": SLOGDET, "threads": -1}, "argument", "thread count"),
        ({"text": SLOGDET, "device": "tpu"}, "argument", 'unknown device "tpu"'),
    ],
)
def test_a_wrong_compile_names_the_cause(options, code, message):
    with pytest.raises(frit.Error, match=message) as caught:
        frit.compile(**options)
    assert caught.value.code == code


def test_options_reach_the_compiler(tmp_path):
    text = "func f(%x: f32[64]) { %y = exp %x %z = sin %y return %z }"
    fused, unfused = frit.compile(text=text, cache=tmp_path), frit.compile(text=text, fuse=False)
    assert fused.dump("fused").count("kernel") < unfused.dump("fused").count("kernel")
    assert any(tmp_path.iterdir())
    with pytest.raises(frit.Error, match="the stage must be"):
        fused.dump("final")


def test_threads_share_a_function():
    f = frit.compile(text=SLOGDET)

    def work(seed):
        a = np.random.default_rng(seed).normal(size=(500 + seed, 5, 5))
        expected = np.linalg.slogdet(a).logabsdet
        return all(np.allclose(f(a)[1], expected) for _ in range(100))

    with ThreadPoolExecutor(8) as pool:
        assert all(pool.map(work, range(8)))


def test_a_call_keeps_no_reference(add):
    a = ramp(2, 3)
    before = sys.getrefcount(a)
    add(a, a, out=a)
    with pytest.raises(frit.Error):
        add(a, None)
    assert sys.getrefcount(a) == before


def test_ctrl_c_stops_a_loop_and_the_next_call_works(script):
    result = script('''
import os, signal, threading, frit
f = frit.compile(text="""
func step(%i: i64, %x: f64) { %y = cos %x return %y }
func f(%n: i64, %x: f64) { %y = for %n, %x {body = @step} return %y }""")
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts ignoring it
threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
try:
    f(2**60, 0.0)
except KeyboardInterrupt:
    print("stopped", f(1, 0.0))
''')
    assert result.stdout == "stopped 1.0\n", result.stderr


def test_the_command(tmp_path):
    (tmp_path / "f.mlir").write_text(STABLEHLO)
    command = [Path(sys.executable).parent / "frit", "dump", tmp_path / "f.mlir"]
    assert "negate" in subprocess.check_output(command, text=True)


def test_the_package_needs_no_library_of_the_system(script):
    maps = script("import frit; print(open('/proc/self/maps').read())").stdout
    paths = {line.split()[-1] for line in maps.splitlines() if ".so" in line}
    heavy = [p for p in paths if any(name in p for name in ("LLVM", "blas", "sleef", "zstd"))]
    assert heavy
    assert all("site-packages" in path for path in heavy)
    licences = {path.stem for path in (Path(frit.__file__).parent / "licenses").iterdir()}
    assert {"LLVM", "OpenBLAS", "SLEEF"} <= licences


def test_a_typical_size_gets_a_version():
    text = "// twice\nversion 1\nfunc f(%x: f64[n]) { %y = add %x, %x return %y }"
    f = frit.compile(text=text, typical={"n": 3})
    assert f.dump().startswith("where n is 3: ")
    assert f(np.arange(3.0)).tolist() == [0, 2, 4]
    assert f(np.ones(1)).tolist() == [2]
    with pytest.raises(frit.Error, match="m is given a typical size"):
        frit.compile(text=text, typical={"m": 3})
