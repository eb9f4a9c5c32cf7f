"""Fuzzes volready's own parsers with atheris: `make fuzz`, or python -m tests.fuzz TARGET [FLAG...].

The flags are libFuzzer's. To run one input again, give its file in their place.
"""

import contextlib
import gzip
import io
import json
import lzma
import socket
import sys
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["volready", "tarfile", "zipfile", "hpack"]):
    import hpack  # noqa: F401  here, so that its branches guide the search too

    from tests.unit.checks.host import test_plugin_socket
    from tests.unit.checks.probes import samples as replies
    from tests.unit.cluster import test_bundles, test_paste_forms, test_saving
    from tests.unit.common import test_masking
    from tests.unit.explain import samples
    from volready.agent.common.archives import Bundle
    from volready.agent.common.errors import UsageError
    from volready.agent.common.masking import secret_spans
    from volready.checks.host import plugin_socket
    from volready.checks.probes import gluster_wire, lustre, nfs_wire
    from volready.checks.probes.steps import WireError
    from volready.checks.probes.sunrpc import opaque, words
    from volready.checks.probes.volfile import parse_volfile


def paste(data):
    with contextlib.suppress(UsageError):
        samples.explain(data.decode(errors="replace"))


def paste_seeds():
    listed = {"apiVersion": "v1", "kind": "List", "items": test_saving.cluster()}
    texts = [*samples.INCIDENTS, *(layout(listed) for layout in test_paste_forms.LAYOUTS.values())]
    texts += [path.read_text() for path in test_saving.SAVED_FILES.iterdir()]
    texts += [json.dumps(item) for item in listed["items"]]
    return [text.encode() for text in texts]


def archive(data):
    sys.stdin = io.TextIOWrapper(io.BytesIO(data))
    with contextlib.suppress(UsageError):
        for _, file in Bundle("-", 1 << 22):
            file.read()


def archive_seeds():
    files = {"a.log": b"one\n", "b/" * 60 + "é.log": b"two\n"}
    packed = [pack(files) for pack in test_bundles.PACKINGS.values()]
    return [*packed, test_bundles.tar(files, "w")[:4608], gzip.compress(b"one"), lzma.compress(b"one")]


def masking(data):
    text, done = data.decode(errors="replace"), -1
    for start, end in secret_spans(text):
        assert done < start < end <= len(text)
        done = end


def masking_seeds():
    return [syntax.replace("@@", secret, 1).encode() for syntax, secret in test_masking.CASES]


def grpc(data):
    ours, theirs = socket.socketpair()
    with ours, theirs, contextlib.suppress(plugin_socket.NotAPluginError):
        theirs.sendall(data)
        theirs.shutdown(socket.SHUT_WR)
        body, blocks = plugin_socket.read_reply(ours)
        plugin_socket.decode_status(blocks)
        plugin_socket.decode_info(body[5:])


# The first byte of an input picks one.
DIALOGUES = [
    *replies.SAMPLES.values(),
    replies.Sample(nfs_wire.look_up, ("/a/b",), replies.rpc_reply(words(0, 0, 1, 24, 0)) * 6, None),
    replies.Sample(nfs_wire.ask_mountd, (3, "/a"), replies.rpc_reply(words(0) + opaque(b"a")) * 2, None),
    replies.Sample(nfs_wire.exports, (3,), replies.rpc_reply(words(1) + opaque(b"/a") + words(0, 0)), None),
    replies.Sample(gluster_wire.enter_subdirectory, ("/a", "b"), replies.rpc_reply(words(0, 0, 0)), None),
    replies.Sample(lustre.version_query, (), bytes(16), None),
]


def wire(data):
    if data:
        replies.survives(DIALOGUES[data[0] % len(DIALOGUES)], data[1:])


def wire_seeds():
    return [bytes([number]) + sample.reply for number, sample in enumerate(DIALOGUES)]


def volfile(data):
    with contextlib.suppress(WireError):
        parse_volfile(data.decode(errors="replace")).works(lambda brick: True)


TARGETS = {
    "paste": (paste, paste_seeds),
    "archive": (archive, archive_seeds),
    "masking": (masking, masking_seeds),
    "grpc": (grpc, lambda: [test_plugin_socket.REPLY]),
    "wire": (wire, wire_seeds),
    "volfile": (volfile, lambda: [replies.SAMPLES["gluster-volume"].reply[40:]]),
}


def main(name, *flags):
    target, seeds = TARGETS[name]
    (corpus := Path("build/fuzz", name)).mkdir(parents=True, exist_ok=True)
    for number, seed in enumerate(seeds()):
        (corpus / f"seed-{number}").write_bytes(seed)
    options = [f"-artifact_prefix={corpus}-", "-max_len=8192", "-timeout=60", *flags]
    is_rerun = any(not flag.startswith("-") for flag in flags)
    atheris.Setup([sys.argv[0], *options, *([] if is_rerun else [str(corpus)])], target)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:])
