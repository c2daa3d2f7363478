"""frit as the compiler behind JAX on the CPU.

    import frit.jax
    frit.jax.enable()

or, with no change to the script, `JAX_PLATFORMS=frit python script.py`.
"""

from frit.jax._backend import disable, enable, report
from frit.jax._export import export
from frit.jax._report import Fallback, FallbackWarning, Report

__all__ = ["Fallback", "FallbackWarning", "Report", "disable", "enable", "export", "report"]
