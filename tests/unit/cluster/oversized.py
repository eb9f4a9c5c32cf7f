"""Inputs beyond each limit, and a way to run volready on them with its memory capped."""

import gzip
import lzma
import os
import resource
import struct
import subprocess
import sys
import tarfile
import zipfile
import zlib

MIB = 1 << 20
CAP = 512 * MIB
LOG = b"E0501 12:00:00.000001 77 sync.go:1] the pod could not be synced\n" * (MIB // 64)


def repeated(head, piece, times, pack=gzip.compress):
    """Parts may be joined end to end, so one packed piece can stand for many."""
    return pack(head) + pack(piece) * times


def tar_header(name, size=0, kind=tarfile.REGTYPE):
    member = tarfile.TarInfo(name)
    member.size, member.type = size, kind
    return member.tobuf(tarfile.GNU_FORMAT)


def zip_of(content, count):
    """Written by hand so that the content is packed only once."""
    packer = zlib.compressobj(wbits=-15)
    packed = packer.compress(content) + packer.flush()
    sizes = struct.pack(
        "<HHI3IHH", 0, zipfile.ZIP_DEFLATED, 0, zlib.crc32(content), len(packed), len(content), 1, 0
    )
    entry = b"PK\x03\x04\x14\0" + sizes + b"f" + packed
    index = b"".join(
        b"PK\x01\x02\x14\0\x14\0" + sizes + struct.pack("<10xI", number * len(entry)) + b"f"
        for number in range(count)
    )
    short = min(count, 0xFFFF)
    return (
        entry * count
        + index
        + struct.pack("<4s4xHHIIH", b"PK\x05\x06", short, short, len(index), count * len(entry), 0)
    )


def xz_that_asks_for_memory():
    data = bytearray(lzma.compress(LOG, preset=0))
    data[16] = 36  # the dictionary's size: 1 GiB
    data[20:24] = struct.pack("<I", zlib.crc32(data[12:20]))
    return bytes(data)


def sparse_map():
    header = bytearray(tar_header("a", kind=tarfile.GNUTYPE_SPARSE))
    header[482] = 1  # more of the map follows
    header[148:156] = b" " * 8
    header[148:156] = b"%06o\0 " % sum(header)
    return repeated(bytes(header), ((b"%011o\0" % 1) * 42 + b"\1" * 8) * 2048, 900)


def long_header(kind):
    return repeated(tar_header("././@LongLink", 900 * MIB, kind), b"a" * MIB, 900)


LIST = b"apiVersion: v1\nitems:\n"
ITEMS = b"- kind: Pod\n  metadata: {a: bc}\n" * (MIB // 32)
# How to make each, and what the refusal says.
FILES = {
    "tar with a huge name": (lambda: long_header(tarfile.GNUTYPE_LONGNAME), "a header is larger"),
    "tar with a huge link": (lambda: long_header(tarfile.GNUTYPE_LONGLINK), "a header is larger"),
    "tar with a huge pax header": (lambda: long_header(tarfile.XHDTYPE), "a header is larger"),
    "tar with a huge global header": (lambda: long_header(tarfile.XGLTYPE), "a header is larger"),
    "tar with endless headers": (
        lambda: repeated(b"", tar_header("x", kind=tarfile.XHDTYPE) * 2048, 900),
        "a header is larger",
    ),
    "tar with a huge sparse map": (sparse_map, "a header is larger"),
    "tar with a huge file": (
        lambda: repeated(tar_header("a", 1100 * MIB), LOG, 1100),
        "larger than the limit",
    ),
    "tar of too many files": (lambda: repeated(b"", tar_header("a") * 2048, 50), "100,000 files"),
    "zip that unpacks to too much": (lambda: zip_of(LOG, 1100), "larger than the limit"),
    "zip of too many files": (lambda: zip_of(b"", 200_000), "100,000 files"),
    "zip with a huge index": (lambda: zip_of(b"", 720_000), "index is larger"),
    "huge zip in a gzip": (lambda: repeated(b"PK\x03\x04", LOG, 900), "is limited to"),
    "gzip of a huge log": (lambda: repeated(b"", LOG, 1100), "larger than the limit"),
    "gzip of newlines": (lambda: repeated(b"", b"\n" * MIB, 16), "empty or nearly so"),
    "gzip of short lines": (lambda: repeated(b"", b"a\r" * MIB, 16), "empty or nearly so"),
    "gzip of empty parts": (lambda: repeated(b"", b"", 200_000), "100,000 files"),
    "gzip of one line": (lambda: repeated(b"", "🙂".encode() + b"a" * MIB, 900), "a line or a document"),
    "gzip of one document": (lambda: repeated(LIST, ITEMS, 900), "a line or a document"),
    "xz of a huge log": (lambda: repeated(b"", LOG, 1100, lzma.compress), "larger than the limit"),
    "xz that asks for 1 GiB": (xz_that_asks_for_memory, "Memory usage limit"),
}


def deep_folder(top, levels=1500):
    """Returns a function that removes it: the usual tools recurse."""
    paths = [os.path.join(top, *"d" * level) for level in range(1, levels + 1)]
    for path in paths:
        os.mkdir(path)
    return lambda: [os.rmdir(path) for path in reversed(paths)]


def run_capped(*words, **options):
    return subprocess.run(
        [sys.executable, "-m", "volready.agent", *map(str, words)],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (CAP, CAP)),
        capture_output=True,
        **options,
    )
