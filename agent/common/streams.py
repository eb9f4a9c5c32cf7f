"""Bytes in chunks of a bounded size, so that a small packed file cannot fill the memory."""

from __future__ import annotations

import io
import zlib
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any

from volready.agent.common.files import MIB

CHUNK = 256 * 1024
MAX_XZ_MEMORY = 80 * MIB  # `xz -9` needs 65
Chunks = Iterator[bytes]  # none is empty


def chunks_of(file: IO[bytes]) -> Chunks:
    return iter(lambda: file.read(CHUNK), b"")


class ChunkFile(io.RawIOBase):
    """Chunks as a file."""

    def __init__(self, chunks: Chunks) -> None:
        self._chunks, self._rest = chunks, memoryview(b"")

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        self._rest = self._rest or memoryview(next(self._chunks, b""))
        size = min(len(buffer), len(self._rest))
        buffer[:size], self._rest = self._rest[:size], self._rest[size:]
        return size


def first_bytes(chunks: Chunks, size: int) -> bytes:
    """At least that many, unless there are fewer."""
    head = bytearray()
    while len(head) < size and (chunk := next(chunks, b"")):
        head += chunk
    return bytes(head)


def unpacked(chunks: Chunks, *, is_xz: bool, on_next_part: Callable[[], None]) -> Chunks:
    """Of gzip or xz. Such files may be joined end to end, and padded with zeros.

    Not GzipFile, which reads a header of any length byte by byte, nor LZMAFile, which has no limit on memory.
    """
    start, damage = _xz() if is_xz else (partial(zlib.decompressobj, wbits=31), zlib.error)
    data = next(chunks)
    while data:
        part = start()
        while not part.eof:
            try:
                output = part.decompress(data, CHUNK)
            except damage as error:
                raise ValueError(error) from None
            data = b"" if is_xz else part.unconsumed_tail
            if output:
                yield output
            elif not (part.eof or data):
                data = next(chunks, b"")
                if not data:
                    raise EOFError("it is cut short")
        data = part.unused_data.lstrip(b"\0")
        while not data and (chunk := next(chunks, b"")):
            data = chunk.lstrip(b"\0")
        if data:
            on_next_part()


def _xz() -> tuple[Callable[[], Any], type[Exception]]:
    try:
        import lzma
    except ImportError:  # common where Python was built from source, as by pyenv
        raise ValueError("this Python was built without xz; unpack it first") from None
    return partial(lzma.LZMADecompressor, memlimit=MAX_XZ_MEMORY), lzma.LZMAError
