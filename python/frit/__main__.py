"""The `frit` command."""

import os
import signal
import sys

from frit._files import LIB


def main() -> None:
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Python ignores it, and the command would too
    os.execv(LIB / "frit", ["frit", *sys.argv[1:]])


if __name__ == "__main__":
    main()
