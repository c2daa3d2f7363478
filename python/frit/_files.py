"""Where the package keeps the `frit` command, the C headers and the libraries."""

from pathlib import Path

INCLUDE = Path(__file__).parent / "include"
LIB = Path(__file__).parent / "lib"


def c_flags() -> list[str]:
    """The compiler arguments that build a C program with the output of `frit.jax.export`.

    They go after the program's own files, and link it with the runtime inside this package.
    """
    return [
        f"-I{INCLUDE}",
        f"-L{LIB}",
        "-Xlinker",
        f"-rpath={LIB}",
        "-lfrit-runtime",
        "-lfrit-sleef",
        "-lm",
    ]
