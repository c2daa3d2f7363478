"""Compiling JAX's programs, and handing them to the handler through which XLA runs them."""

import functools
import hashlib
import os
import re
import traceback
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import jax

from frit import _native
from frit._error import Error
from frit.jax import _module

_IMPURE_CALLBACK = re.compile(rb"@xla_ffi_python_cpu_callback\(.*has_side_effect = true")

# The programs that XLA is loading, by key. Threads may be loading the same one.
_offered: dict[str, list["_native.Program"]] = {}


def _cache_folder() -> bytes | None:
    """frit's part of JAX's persistent cache, which holds only the call to frit."""
    folder = jax.config.values["jax_compilation_cache_dir"]
    if not folder or "://" in str(folder) or not jax.config.values["jax_enable_compilation_cache"]:
        return None
    return os.fsencode(Path(folder) / "frit")


def _find_program(key: str, text: bytes) -> "_native.Program":
    """XLA asks for one that was not offered when it loads an executable that was serialised."""
    for program in _offered.get(key, ()):
        return program
    return _native.program(text, _cache_folder(), (), False, ())


@functools.cache
def register() -> None:
    handler, type_id, type_info = _native.xla_handler(_find_program)
    jax.ffi.register_ffi_type(_module.TARGET, {"type_id": type_id, "type_info": type_info})
    jax.ffi.register_ffi_target(_module.TARGET, {"instantiate": handler, "execute": handler})


def _with_traceback(callback: Callable[..., Any]) -> Callable[..., Any]:
    """Only the text of a failure passes through XLA, and libraries look for its class there."""

    def call(*args: Any) -> Any:
        try:
            return callback(*args)
        except BaseException:
            raise Error(traceback.format_exc().rstrip(), "custom_call") from None

    return call


class Compiled:
    """A module that frit has compiled. XLA must be given `module` and `callbacks` in its place."""

    def __init__(self, module: Any, callbacks: Sequence[Callable[..., Any]]) -> None:
        text = _module.text_of(module)
        self.callbacks = [_with_traceback(callback) for callback in callbacks]
        # A run that reaches a deferred callback starts again, and so needs its arguments intact.
        defers = bool(callbacks) and not _IMPURE_CALLBACK.search(text)
        in_place = () if defers else _module.donations(module)
        self._program = _native.program(
            text, _cache_folder(), tuple(self.callbacks), defers, in_place
        )
        # The key is part of the persistent cache's, which never holds a program with callbacks.
        self._key = uuid.uuid4().hex if callbacks else hashlib.sha256(text).hexdigest()
        has_effects = b"has_side_effect = true" in text
        self.module = _module.stand_in(
            module, self._key, text, has_effects=has_effects, in_place=in_place
        )

    @contextmanager
    def offered(self) -> Iterator[None]:
        """Lets the handler find the program while XLA loads the module."""
        programs = _offered.setdefault(self._key, [])
        programs.append(self._program)
        try:
            yield
        finally:
            programs.remove(self._program)
            if not programs:
                _offered.pop(self._key, None)
