"""The C API, as far as the package needs it. Paths and program text are bytes."""

from collections.abc import Callable
from typing import Any, NewType

Computation = NewType("Computation", object)
Options = NewType("Options", object)
Executable = NewType("Executable", object)
Program = NewType("Program", object)
_Shapes = tuple[tuple[str, tuple[int, ...]], ...]

version: str

def read(text: bytes, file_name: bytes, is_stablehlo: bool, /) -> Computation: ...
def read_specialized(
    text: bytes, file_name: bytes, shapes: tuple[tuple[str, bytes], ...], /
) -> Computation:
    """A shape is the name of a type, and its extents as 64-bit integers."""

def options(
    *,
    threads: int = 0,
    fuse: bool = True,
    fast_math: bool = False,
    cpu: str | None = None,
    cache: bytes | None = None,
    interruptible: bool = True,
    device: str | None = None,
    libdevice: bytes | None = None,
) -> Options: ...
def set_typical_size(options: Options, name: str, size: int, /) -> None: ...
def compile(computation: Computation, options: Options, /) -> Executable: ...
def compile_ahead(computation: Computation, options: Options, path: bytes, /) -> None: ...
def dump(computation: Computation, options: Options, stage: str, /) -> str: ...
def run(executable: Executable, args: tuple[Any, ...], out: Any, /) -> Any: ...
def describe(executable: Executable, /) -> tuple[int, _Shapes, _Shapes]:
    """Its GPU, its parameters and its results. A negative extent is a run-time dimension."""

def result_shapes(executable: Executable, dims: list[bytes], /) -> _Shapes:
    """Its results, for arguments with these dims, each packed as int64."""

def run_on_gpu(
    executable: Executable, capsules: tuple[object, ...], arg_count: int, stream: int | None, /
) -> None:
    """Takes DLPack capsules of the arguments and then the results. With no stream, it waits."""

def program(
    text: bytes,
    cache: bytes | None,
    callbacks: tuple[Callable[..., Any], ...],
    defers_callbacks: bool,
    in_place: tuple[tuple[int, int], ...],
    /,
) -> Program:
    """Compiles StableHLO for XLA to run. The caller keeps `callbacks` alive."""

def xla_handler(find_program: Callable[[str, bytes], Program], /) -> tuple[object, object, object]:
    """Capsules of the handler, and of the id and the description of its state's type."""
