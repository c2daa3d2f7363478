"""Putting frit in front of XLA's compiler.

JAX stays on its CPU platform. Each module that it would compile is compiled by frit, and XLA gets a
module that only calls the result. The hook is a private function of JAX's. It runs before the key
of the persistent cache is made, so a process without frit never meets frit's entries.
"""

import functools
import inspect
import os
import re
import threading
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax

from frit import _native
from frit._error import Error
from frit.jax import _handler, _module
from frit.jax._report import Fallback, FallbackWarning, Report

_OLDEST_JAX = (0, 10, 2)
_HOOK = "compile_or_get_cached"


class _Backend:
    """What one call of `enable` set up."""

    def __init__(self, original: Callable[..., Any]) -> None:
        self.original = original
        self.signature = inspect.signature(original)
        self.strict = False

    def compile(self, *args: Any, **kwargs: Any) -> Any:
        call = self.signature.bind(*args, **kwargs)
        if call.arguments["backend"].platform != "cpu":
            return self.original(*args, **kwargs)
        module = call.arguments["computation"]
        name = _module.name_of(module)
        try:
            if (count := _module.device_count(module)) > 1:
                raise Error(f"it spans {count} devices", "unsupported")
            compiled = _handler.Compiled(module, call.arguments["host_callbacks"])
        except Error as error:
            self.fall_back(Fallback(name, _explain(error, module)), error.code)
        else:
            call.arguments.update(computation=compiled.module, host_callbacks=compiled.callbacks)
            with compiled.offered():
                executable = self.original(*call.args, **call.kwargs)
            with _lock:
                _report.compiled[name] += 1
            return executable
        return self.original(*args, **kwargs)

    def fall_back(self, fallback: Fallback, code: str) -> None:
        message = f"frit cannot compile {fallback.name}: {fallback.reason}"
        if self.strict:
            raise Error(message, code) from None
        with _lock:
            is_first = not _report.fallbacks
            _report.fallbacks[fallback] += 1
        if is_first:
            message += ". XLA runs it instead. frit.jax.report() lists this and any others."
            warnings.warn(message, FallbackWarning, stacklevel=_depth_of_user())


_lock = threading.Lock()
_backend: _Backend | None = None
_report = Report()


def _depth_of_user() -> int:
    """The stacklevel of the nearest frame that is in neither JAX nor frit."""
    ours = (f"{Path(jax.__file__).parent}/", f"{Path(__file__).parent}/")
    frames = inspect.stack(0)[1:]
    return 1 + next((i for i, f in enumerate(frames) if not f.filename.startswith(ours)), 0)


def _explain(error: Error, module: Any) -> str:
    """The reason, with the line of Python in place of the line of a text that nobody sees."""
    if str(error).startswith("<text>:"):
        try:
            _native.read(_module.text_of(module, locations=True), b"<text>", True)
        except Error as located:
            error = located
    return re.sub(r"^<text>:\d+:\d+: ", "", str(error))


def _find_compiler() -> Any:
    """JAX's module that holds the hook, if the hook is still what frit expects."""
    if jax.__version_info__ < _OLDEST_JAX:
        oldest = ".".join(map(str, _OLDEST_JAX))
        raise Error(f"frit needs JAX {oldest} or later, found {jax.__version__}", "unsupported")
    try:
        compiler = jax._src.interpreters.pxla.compiler  # type: ignore[attr-defined, unused-ignore]
        parameters = inspect.signature(getattr(compiler, _HOOK)).parameters
        if {"backend", "computation", "host_callbacks"} <= parameters.keys():
            return compiler
    except (AttributeError, TypeError):
        pass
    raise Error(
        f"frit {_native.version} does not work with JAX {jax.__version__}, whose private "
        f"jax._src.compiler.{_HOOK} has changed. Install a newer frit or an older JAX.",
        "unsupported",
    )


def install(strict: bool) -> None:
    """`enable`, for when JAX has compiled nothing yet."""
    global _backend, _report
    if _backend is None:
        compiler = _find_compiler()
        _handler.register()
        _backend, _report = _Backend(getattr(compiler, _HOOK)), Report()
        hook = functools.wraps(_backend.original)(functools.partial(_backend.compile))
        setattr(compiler, _HOOK, hook)
    _backend.strict = strict or os.environ.get("FRIT_STRICT", "") not in ("", "0")


def enable(strict: bool = False) -> None:
    """From here on, frit compiles what JAX would hand to XLA for the CPU.

    A program that frit cannot take is left to XLA, with one `FallbackWarning` and a line in
    `report()`. With `strict`, or with FRIT_STRICT=1 in the environment, it raises `frit.Error`.
    JAX's caches in memory are cleared, so that functions it has already compiled are included.
    """
    install(strict)
    jax.clear_caches()


def disable() -> None:
    """Gives compiling back to XLA, and clears JAX's caches in memory."""
    global _backend
    if _backend is not None:
        setattr(_find_compiler(), _HOOK, _backend.original)
        _backend = None
        jax.clear_caches()


def report() -> Report:
    """What frit has compiled since it was enabled, and what fell back to XLA and why."""
    with _lock:
        return Report(_report.compiled.copy(), _report.fallbacks.copy())
