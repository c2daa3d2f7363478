"""Makes JAX_PLATFORMS=frit mean JAX's CPU platform, with frit as its compiler.

JAX imports this in every process, before it reads the list of platforms. It stands outside the
package so that a process which does not ask for frit does not load it.
"""

import jax


def initialize() -> None:
    platforms = (jax.config.values["jax_platforms"] or "").split(",")
    if "frit" in platforms:
        from frit.jax._backend import install

        install(strict=False)
        renamed = dict.fromkeys("cpu" if name == "frit" else name for name in platforms)
        jax.config.update("jax_platforms", ",".join(renamed))
