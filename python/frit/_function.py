"""Compiling a program, and calling it on arrays."""

import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

import numpy as np

from frit import _native
from frit._error import Error
from frit._gpu import GpuCaller, find_libdevice, is_on_gpu, type_name

Stage = Literal["built", "optimized", "fused", "llvm", "asm"]
_Shapes = tuple[tuple[str, bytes], ...]

_MOST_BYTES = 2**32 - 1  # of a program, as in the `frit` command
# After any comments, frit's text starts with its version or with a function.
_FRIT_TEXT = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|(?:#|//)[^\n]*\n)*+(?:version|func)\s")


class Function:
    """A compiled program, from `frit.compile`. Threads may share it."""

    __module__ = "frit"

    def __init__(self, computation: "_native.Computation", options: "_native.Options") -> None:
        self._computation = computation
        self._options = options
        self._executable = _native.compile(computation, options)
        is_for_gpu = _native.describe(self._executable)[0] >= 0
        self._gpu_caller = GpuCaller(self._executable) if is_for_gpu else None

    def __call__(self, *args: Any, out: Any = None) -> Any:
        """Runs the program without the GIL. Gives its only result, or else a tuple of them.

        An argument is a NumPy array, any array in the CPU's memory that has `__dlpack__`, or a
        number. Arrays must have the parameter's very type, and give the run-time dimensions their
        sizes. Those that are dense are not copied.

        The results are new NumPy arrays, unless `out` gives an array for each of them.

        A program for a GPU copies those arrays there and back. But if an argument is an array of
        PyTorch, JAX or CuPy on that GPU, it is used where it lies, and the results are that
        library's arrays. For PyTorch and CuPy, the call is only queued on the current stream.
        """
        if self._gpu_caller:
            for array in (*args, *(out if isinstance(out, tuple | list) else [out])):
                if is_on_gpu(array):
                    return self._gpu_caller(array, args, out)
        return _native.run(self._executable, args, out)

    def dump(self, stage: Stage = "fused") -> str:
        """The program at a stage of compiling, as `frit dump --stage` prints it."""
        return _native.dump(self._computation, self._options, stage)


class _FunctionPerShape(Function):
    """StableHLO that needs to know its symbolic sizes, and so is compiled for each that it gets."""

    def __init__(self, text: bytes, file_name: bytes, options: "_native.Options") -> None:
        self._text = text
        self._file_name = file_name
        self._options = options
        self._functions: dict[_Shapes, Function] = {}

    def __call__(self, *args: Any, out: Any = None) -> Any:
        shapes = tuple(map(_shape_of, args))
        if shapes not in self._functions:
            computation = _native.read_specialized(self._text, self._file_name, shapes)
            self._functions[shapes] = Function(computation, self._options)
        return self._functions[shapes](*args, out=out)

    def dump(self, stage: Stage = "fused") -> str:
        if not self._functions:
            raise Error("this program is compiled for the shapes of each call, so call it first")
        return next(reversed(self._functions.values())).dump(stage)


def _shape_of(argument: Any) -> tuple[str, bytes]:
    if is_on_gpu(argument):
        return type_name(argument.dtype), np.array(argument.shape, np.int64).tobytes()
    array = np.asarray(argument) if hasattr(argument, "__array__") else np.from_dlpack(argument)
    dtype = array.dtype
    name = f"{dtype.kind}{8 * dtype.itemsize}" if dtype.kind in "iufc" else dtype.name
    return name.replace("bfloat", "bf"), np.array(array.shape, np.int64).tobytes()


def _read_file(path: Path) -> bytes:
    if path.suffix.lower() not in (".frit", ".mlir", ".mlirbc"):
        raise Error(f"{path}: a program's name must end in .frit or .mlir; for text, pass text=")
    try:
        if path.stat().st_size > _MOST_BYTES:
            raise Error(f"{path} is longer than the limit of {_MOST_BYTES} bytes", "limit")
        return path.read_bytes()
    except OSError as error:
        raise Error(f"cannot read {path}: {error.strerror}", "system") from error


def compile(
    path: str | os.PathLike[str] | None = None,
    *,
    text: str | bytes | None = None,
    threads: int = 0,
    fuse: bool = True,
    fast_math: bool = False,
    cache: str | os.PathLike[str] | None = None,
    device: str = "cpu",
    typical: Mapping[str, int] | None = None,
) -> Function:
    """Compiles a `.frit` or StableHLO program.

    Args:
        path: a file whose name ends in `.frit` or `.mlir`.
        text: the program itself, in place of `path`.
        threads: the most that one call uses. 0 is one for each CPU.
        fuse: if false, each op is a kernel of its own.
        fast_math: lets elementwise multiplies and adds be contracted, which changes rounding.
        cache: a folder that keeps machine code between processes. Only trusted users may write it.
        device: where the program runs: "cpu", or an NVIDIA GPU as "cuda" or "cuda:N".
        typical: the usual sizes of run-time dimensions, by name. Other sizes still work.

    Raises:
        frit.Error: the program cannot be read or compiled.
    """
    if path is not None and text is None:
        source, file_name = _read_file(Path(path)), os.fsencode(path)
        is_stablehlo = Path(path).suffix.lower() != ".frit"
    elif path is None and text is not None:
        source, file_name = text.encode() if isinstance(text, str) else text, b"<text>"
        is_stablehlo = not _FRIT_TEXT.match(source)
    else:
        raise Error("frit.compile takes either a path or text=")
    folder = None if cache is None else os.fsencode(cache)
    options = _native.options(
        threads=threads,
        fuse=fuse,
        fast_math=fast_math,
        cache=folder,
        device=device,
        libdevice=None if device == "cpu" else find_libdevice(),
    )
    try:
        computation = _native.read(source, file_name, is_stablehlo)
    except Error as error:
        if is_stablehlo and error.code == "unsupported" and b"?x" in source:
            return _FunctionPerShape(source, file_name, options)
        raise
    for name, size in (typical or {}).items():
        _native.set_typical_size(options, name, size)
    return Function(computation, options)
