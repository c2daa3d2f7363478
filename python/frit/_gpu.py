"""Calls on arrays that lie on a GPU. Their own library makes the results, and gives the stream."""

import importlib
import sys
from pathlib import Path
from typing import Any

import numpy as np

from frit import _native
from frit._error import Error

_DLPACK_CUDA = 2
_DLPACK_NO_WAIT = -1  # in place of a stream: frit's work goes on the library's own
_DTYPES = {
    "bool": "bool",
    "bf16": "bfloat16",
    **{f"i{bits}": f"int{bits}" for bits in (8, 16, 32, 64)},
    **{f"u{bits}": f"uint{bits}" for bits in (8, 16, 32, 64)},
    **{f"f{bits}": f"float{bits}" for bits in (16, 32, 64)},
    **{f"c{bits}": f"complex{bits}" for bits in (64, 128)},
}


def type_name(dtype: object) -> str:
    """frit's name for a dtype of NumPy, PyTorch, JAX or CuPy, or else that library's."""
    name = str(dtype).removeprefix("torch.")
    return next((own for own, other in _DTYPES.items() if other == name), name)


def is_on_gpu(array: Any) -> bool:
    return hasattr(array, "__dlpack_device__") and array.__dlpack_device__()[0] == _DLPACK_CUDA


def find_libdevice() -> bytes | None:
    """The one that JAX or PyTorch installed. With None, the library looks for a CUDA toolkit."""
    places = ("nvidia/*/nvvm/libdevice", "triton/backends/nvidia/lib")
    for folder in sys.path:
        for place in places:
            for path in Path(folder).glob(f"{place}/libdevice.10.bc"):
                return bytes(path)
    return None


class _Torch:
    def __init__(self, gpu: int) -> None:
        self._torch = importlib.import_module("torch")
        self._device = self._torch.device("cuda", gpu)

    def stream(self) -> int | None:
        return int(self._torch.cuda.current_stream(self._device).cuda_stream)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        return self._torch.empty(shape, dtype=getattr(self._torch, dtype), device=self._device)

    def from_host(self, array: Any) -> Any:
        return self._torch.tensor(array, device=self._device)

    def dense(self, array: Any) -> Any:
        return array.detach().resolve_conj().resolve_neg().contiguous()

    def export(self, array: Any) -> object:
        return self._torch.utils.dlpack.to_dlpack(array)


class _CuPy:
    def __init__(self, gpu: int) -> None:
        self._cupy = importlib.import_module("cupy")
        self._gpu = gpu

    def stream(self) -> int | None:
        return int(self._cupy.cuda.get_current_stream(self._gpu).ptr)

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        with self._cupy.cuda.Device(self._gpu):
            return self._cupy.empty(shape, dtype)

    def from_host(self, array: Any) -> Any:
        with self._cupy.cuda.Device(self._gpu):
            return self._cupy.asarray(array)

    def dense(self, array: Any) -> Any:
        return array if array.flags.c_contiguous else array.copy(order="C")

    def export(self, array: Any) -> object:
        return array.__dlpack__(stream=_DLPACK_NO_WAIT)


class _Jax:
    """JAX lends no stream, and takes an array to be ready once it has it. So the call waits."""

    def __init__(self, gpu: int) -> None:
        self._jax = importlib.import_module("jax")
        self._device = next(d for d in self._jax.devices("cuda") if d.local_hardware_id == gpu)

    def stream(self) -> int | None:
        return None

    def empty(self, shape: tuple[int, ...], dtype: str) -> Any:
        with self._jax.enable_x64():
            return self._jax.numpy.zeros(shape, dtype, device=self._device)

    def from_host(self, array: Any) -> Any:
        with self._jax.enable_x64():
            return self._jax.device_put(array, self._device)

    def dense(self, array: Any) -> Any:
        return array

    def export(self, array: Any) -> object:
        return array.block_until_ready().__dlpack__()


_Library = _Torch | _CuPy | _Jax
_LIBRARIES: dict[str, type[_Library]] = {
    "torch": _Torch,
    "cupy": _CuPy,
    "jax": _Jax,
    "jaxlib": _Jax,
}


def _library_of(array: Any) -> type[_Library]:
    for kind in type(array).__mro__:
        if library := _LIBRARIES.get(kind.__module__.partition(".")[0]):
            return library
    raise Error(
        f"an array on a GPU must be PyTorch's, JAX's or CuPy's, got a {type(array).__name__}",
        "unsupported",
    )


class GpuCaller:
    """Runs an executable on its GPU's arrays."""

    def __init__(self, executable: "_native.Executable") -> None:
        self._executable = executable
        self._gpu, self._parameters, self._results = _native.describe(executable)

    def _argument(self, library: _Library, position: int, given: Any) -> Any:
        if is_on_gpu(given):
            if _library_of(given) is not type(library):
                raise Error("a call's arrays on the GPU must all be of one library")
            return library.dense(given)
        # A Python number takes the parameter's type, and an array keeps its own.
        if type(given) in (int, float, complex) and position < len(self._parameters):
            given = np.zeros((), _DTYPES[self._parameters[position][0]]) + given
        return library.from_host(np.asarray(given))

    def _new_results(self, library: _Library, args: list[Any]) -> list[Any]:
        """If the arguments do not fit, any shapes will do: the run says what is wrong."""
        shapes = self._results
        if any(extent < 0 for _, dims in shapes for extent in dims):
            packed = [np.array(array.shape, np.int64).tobytes() for array in args]
            shapes = _native.result_shapes(self._executable, packed)
        return [library.empty(dims, _DTYPES[name]) for name, dims in shapes]

    def __call__(self, model: Any, given: tuple[Any, ...], out: Any) -> Any:
        """`model` is one of the arrays on the GPU, whose library makes any others."""
        library = _library_of(model)(self._gpu)
        args = [self._argument(library, i, array) for i, array in enumerate(given)]
        if out is None:
            results = self._new_results(library, args)
        else:
            results = list(out) if isinstance(out, tuple | list) else [out]
            if isinstance(library, _Jax):
                raise Error("JAX's arrays cannot be changed, so out= does not take them")
            if any(not is_on_gpu(a) or _library_of(a) is not type(library) for a in results):
                raise Error("out= takes arrays on the GPU, of the same library as the arguments")
        capsules = tuple(map(library.export, args + results))
        _native.run_on_gpu(self._executable, capsules, len(args), library.stream())
        return results[0] if len(results) == 1 else tuple(results)
