"""The gRPC client against replies that no real plugin gives. tests/lab/test_csi.py has real ones."""

import contextlib
import socket
import threading

import hpack
import pytest
from hypothesis import given
from hypothesis import strategies as st

from volready.checks.host import plugin_socket
from volready.checks.host.plugin_socket import NotAPluginError, PluginInfo, decode_info, get_info

ENDPOINT = "/" + "x" * 199
MESSAGE = b"\x0a\x09CSIPlugin\x12\x03a.b\x1a\xc8\x01" + ENDPOINT.encode() + b"\x22\x051.0.0"
BODY = b"\0" + len(MESSAGE).to_bytes(4, "big") + MESSAGE


def frame(kind, payload=b"", flags=0):
    return len(payload).to_bytes(3, "big") + bytes((kind, flags, 0, 0, 0, 1)) + payload


REPLY = frame(4) + frame(1, b"\x88") + frame(0, BODY[:3]) + frame(0, BODY[3:])
REPLY += frame(1, b"\0\x0bgrpc-status\x010", flags=5)


def ask(folder, chunks, *, hang_up=True):
    def answer():
        with contextlib.suppress(OSError), listener.accept()[0] as link:
            for chunk in chunks:
                link.sendall(chunk)
            if hang_up:
                link.shutdown(socket.SHUT_WR)
            while link.recv(4096):
                pass

    # The final path is longer than a socket's address can be.
    path = folder / ("s" * 120)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind(str(folder / "s"))
        (folder / "s").rename(path)
        listener.listen()
        threading.Thread(target=answer, daemon=True).start()
        return get_info(str(path))


def test_a_reply_byte_by_byte(tmp_path):
    assert ask(tmp_path, [bytes([byte]) for byte in REPLY]) == PluginInfo("CSIPlugin", "a.b", ENDPOINT)


@pytest.mark.parametrize(
    "reply",
    [b"", REPLY[:-1], b"HTTP/1.1 400 Bad Request\r\n\r\n", frame(0, b"\0\xff\xff\xff\xff" + bytes(1 << 17))],
    ids=["empty", "truncated", "another protocol", "oversized"],
)
def test_a_bad_reply(tmp_path, reply):
    with pytest.raises(NotAPluginError):
        ask(tmp_path, [reply])


def test_silence_ends_at_the_deadline(tmp_path, monkeypatch):
    monkeypatch.setattr(plugin_socket, "DEADLINE", 0.1)
    with pytest.raises(TimeoutError):
        ask(tmp_path, [], hang_up=False)


@pytest.mark.parametrize(
    ("trailers", "status"),
    [
        ("000b677270632d7374617475730139", 9),
        ("40889acac8b21234da8f023132", 12),
        ("40889acac8b21234da8f8208bf", 12),
        ("40889acac8b21234da8f817f", 9),
        ("88", None),
    ],
)
def test_the_status_in_each_of_hpacks_spellings(trailers, status):
    assert plugin_socket.decode_status([bytes.fromhex(trailers)]) == status


def test_trailers_may_be_padded_split_and_refer_to_the_headers(tmp_path):
    encoder = hpack.Encoder()
    headers, trailers = (encoder.encode({"grpc-status": status, "note": "a"}) for status in ("0", "14"))
    reply = frame(1, headers, flags=4) + frame(1, b"\2" + trailers[:1] + bytes(2), flags=9)
    with pytest.raises(NotAPluginError, match="GetInfo: Unavailable"):
        ask(tmp_path, [frame(4) + reply + frame(9, trailers[1:], flags=4)])


@given(st.binary(max_size=60))
def test_any_message_is_decoded_or_refused(message):
    with contextlib.suppress(NotAPluginError):
        assert isinstance(decode_info(message), PluginInfo)
