"""What the C handler of Ctrl-C needs to know about Python's."""

import signal
import threading


def thread_to_interrupt() -> int:
    """0 if the script has its own handler: it may mean to go on, and then needs its results."""
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:
        return 0
    return threading.main_thread().ident or 0
