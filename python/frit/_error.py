"""The package's exception."""


class Error(Exception):
    """A failure of frit. Its text is the C library's message.

    `code` is the kind of failure: "argument", "shape", "parse", "unsupported", "limit", "memory",
    "system", "custom_call", "interrupted", "device" or "internal".
    """

    __module__ = "frit"

    def __init__(self, message: str, code: str = "argument") -> None:
        super().__init__(message)
        self.code = code
