"""Standard output and error whose reader may leave early with no effect on the exit status."""

from __future__ import annotations

import errno
import io
import os
import sys
from typing import Any, TextIO

from volready.agent.common.errors import UnavailableError

_READER_LEFT = (errno.EPIPE, errno.ECONNRESET, errno.EINVAL)  # the last is Windows's word for it


class _Output(io.FileIO):
    has_failed = False

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError as error:
            # An answer that is lost on a full disk is a failure. Say so once: the exit flushes again.
            if self.fileno() == 1 and error.errno not in _READER_LEFT and not self.has_failed:
                self.has_failed = True
                raise UnavailableError(f"cannot write to standard output: {error.strerror}") from None
            return len(data)


def _guarded(stream: TextIO | None) -> TextIO:
    if stream is None:  # the caller has closed it
        return open(os.devnull, "w")
    if stream.isatty():
        return stream
    return io.TextIOWrapper(
        io.BufferedWriter(_Output(stream.fileno(), "w", closefd=False)),
        stream.encoding,
        stream.errors,
        line_buffering=bool(stream.line_buffering or getattr(stream, "write_through", False)),
    )


def guard_output() -> None:
    sys.stdout, sys.stderr = _guarded(sys.stdout), _guarded(sys.stderr)
