"""frit compiles array programs to fused, vectorised, threaded machine code.

    f = frit.compile("model.mlir")
    sign, log = f(a, d)

`frit.jax` makes frit the compiler behind JAX.
"""

from frit._error import Error
from frit._files import c_flags
from frit._function import Function, compile
from frit._native import version as __version__

__all__ = ["Error", "Function", "__version__", "c_flags", "compile"]
