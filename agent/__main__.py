"""Starts the program. What imports make lives until the end, so the garbage collector is spared it."""

import gc
import os
import sys
import threading
from contextlib import suppress


def _collect_from_here() -> None:
    gc.freeze()
    gc.enable()


def run() -> None:
    gc.disable()
    from volready.agent.cli import main
    from volready.agent.common.output import guard_output

    guard_output()
    status = main(on_loaded=_collect_from_here)
    if any(thread.daemon for thread in threading.enumerate()):
        # At an ordinary exit OpenSSL frees its tables, which crashes a thread that is still using them.
        for stream in (sys.stdout, sys.stderr):
            with suppress(Exception):
                stream.flush()
        os._exit(status)
    gc.freeze()  # or the interpreter would search all of it for cycles on its way out
    sys.exit(status)


if __name__ == "__main__":
    run()
