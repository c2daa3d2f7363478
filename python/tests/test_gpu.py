"""How calls reach a GPU's driver. The driver here only records them, so no kernel runs: those are
tested on the simulator, and by `python -m frit.gpu_check` where there is a GPU."""

import ctypes
import subprocess
import sys
import types

import numpy as np
import pytest

import frit

SCALE = "func scale(%x: f32[n,3], %s: f32) {\n %y = multiply %x, %s\n return %y\n}"
STREAM = 0x5EED
SUCCEEDING = """cuInit cuDeviceGet cuDevicePrimaryCtxRetain cuCtxPushCurrent_v2 cuCtxPopCurrent_v2
    cuCtxSynchronize cuModuleLoadDataEx cuModuleUnload cuModuleGetFunction cuMemPoolSetAttribute
    cuMemPoolTrimTo cuMemAllocFromPoolAsync cuMemFreeAsync cuMemcpyHtoDAsync_v2 cuMemcpyDtoHAsync_v2
    cuMemcpyDtoDAsync_v2 cuGetErrorString"""
DRIVER = """
long stream, waits;
int cuDeviceGetCount(int *count) { *count = 1; return 0; }
int cuDeviceGetAttribute(int *value) { *value = 8; return 0; }
int cuMemPoolCreate(void **pool) { *pool = pool; return 0; }
int cuStreamSynchronize(void) { waits++; return 0; }
int cuLaunchKernel(void *f, int a, int b, int c, int d, int e, int g, int h, long on) {
  stream = on;
  return 0;
}
""" + "".join(f"int {name}(void) {{ return 0; }}\n" for name in SUCCEEDING.split())


class DeviceArray(np.ndarray):
    """Host memory that says that it is CuPy's."""

    __module__ = "cupy"

    def __dlpack_device__(self):
        return 2, 0

    def __dlpack__(self, stream):
        assert stream == -1
        capsule = np.asarray(self).__dlpack__()
        pointer_in = ctypes.pythonapi.PyCapsule_GetPointer
        pointer_in.restype, pointer_in.argtypes = (
            ctypes.c_size_t,
            [ctypes.py_object, ctypes.c_char_p],
        )
        ctypes.c_int.from_address(pointer_in(capsule, b"dltensor") + 8).value = 2  # its device
        return capsule


def call_on_device_arrays(driver_path):
    driver = ctypes.CDLL(driver_path)
    cuda = types.SimpleNamespace(
        get_current_stream=lambda _: types.SimpleNamespace(ptr=STREAM),
        Device=lambda _: np.errstate(),
    )
    sys.modules["cupy"] = types.SimpleNamespace(
        cuda=cuda,
        empty=lambda shape, dtype: np.empty(shape, dtype).view(DeviceArray),
        asarray=lambda array: array.view(DeviceArray),
    )
    scale = frit.compile(text=SCALE, device="cuda")
    x = np.ones((3, 5), np.float32).view(DeviceArray).T
    y = scale(x, 2.0)
    assert (type(y), y.shape, y.dtype) == (DeviceArray, (5, 3), np.float32)
    assert scale(x, np.float32(2), out=y) is y
    assert ctypes.c_long.in_dll(driver, "stream").value == STREAM
    assert ctypes.c_long.in_dll(driver, "waits").value == 0
    for args, out, part in [
        ((x.T, 2.0), None, r"argument 0 must be f32\[n,3\].*got f32\[3,5\]"),
        ((x, np.float64(2)), None, r"argument 1 must be f32\[\].*got f64\[\]"),
        ((x, 2j), None, r"argument 1 must be f32\[\].*got c64\[\]"),
        ((x,), None, "needs 2 arguments, got 1"),
        ((x, 2.0), np.empty((5, 3), np.float32), "out= takes arrays on the GPU"),
    ]:
        with pytest.raises(frit.Error, match=part):
            scale(*args, out=out)


def test_device_arrays_stay_on_their_stream(tmp_path, script):
    path = str(tmp_path / "libcuda.so.1")
    command = ["cc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-xc", "-", "-o", path]
    subprocess.run(command, input=DRIVER, text=True, check=True)
    result = script(
        f"import runpy; runpy.run_path({__file__!r})['call_on_device_arrays']({path!r})"
    )
    assert result.returncode == 0, result.stderr


def has_driver():
    try:
        return bool(ctypes.CDLL("libcuda.so.1"))
    except OSError:
        return False


@pytest.mark.skipif(has_driver(), reason="this machine has the driver")
def test_a_missing_driver_is_named():
    with pytest.raises(frit.Error, match="needs NVIDIA's driver") as caught:
        frit.compile(text=SCALE, device="cuda")
    assert caught.value.code == "device"
