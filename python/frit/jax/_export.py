"""From a JAX function to an object file and a C header."""

import os
from collections.abc import Callable
from typing import Any

import jax
import numpy as np

from frit import _native


def _stablehlo(function: Callable[..., Any], args: tuple[Any, ...]) -> str:
    jitted = jax.jit(function, keep_unused=True)
    extents = (extent for leaf in jax.tree.leaves(args) for extent in np.shape(leaf))
    if any(map(jax.export.is_symbolic_dim, extents)):
        return str(jax.export.export(jitted, platforms=["cpu"])(*args).mlir_module())
    return str(jitted.trace(*args).lower(lowering_platforms=("cpu",)).as_text(debug_info=True))


def export(
    function: Callable[..., Any],
    *args: Any,
    path: str | os.PathLike[str],
    cpu: str = "native",
) -> None:
    """Writes PATH.o and PATH.h, for a C program that needs neither Python nor LLVM.

    The C function takes the leaves of `args` in order, and then those of the result. The header
    lists them, and `frit.c_flags()` gives what the C compiler needs. A run that reaches a Python
    callback, such as a failed check of Equinox's, fails with that callback's source line.

    Args:
        function: anything that `jax.jit` takes.
        args: arrays or `jax.ShapeDtypeStruct`s. A symbolic extent becomes a run-time dimension.
        path: its last part prefixes the symbols, so it must be a C identifier.
        cpu: "native", "x86-64", "x86-64-v2", "x86-64-v3", "x86-64-v4" or "aarch64".
    """
    name = getattr(function, "__name__", "function").encode()
    computation = _native.read(_stablehlo(function, args).encode(), name, True)
    options = _native.options(cpu=cpu, interruptible=False)
    _native.compile_ahead(computation, options, os.fsencode(path))
