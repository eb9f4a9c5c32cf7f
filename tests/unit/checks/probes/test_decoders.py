import time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.checks.probes.peers import PATIENT, Peer, no_names
from tests.unit.checks.probes.samples import LOGIN, SAMPLES, CutShortError, feed, iscsi_pdu, survives
from volready.checks.probes.loop import run_plans
from volready.checks.probes.steps import Exchange, FailureKind, WireError
from volready.checks.probes.sunrpc import words

each_sample = pytest.mark.parametrize("sample", SAMPLES.values(), ids=SAMPLES)


def over_a_socket(sample, behave):
    def plan():
        return (yield Exchange(*peer.endpoint, sample.dialogue, sample.args))

    with Peer(behave) as peer:
        return run_plans([plan()], PATIENT, no_names)[0]


@each_sample
def test_a_good_reply_with_and_without_bytes_after_it(sample):
    for extra in (b"", b"\xff" * 300):
        assert feed(sample.dialogue(*sample.args), sample.reply + extra) == sample.value


@each_sample
def test_a_reply_that_comes_byte_by_byte(sample):
    def trickle(connection):
        for byte in sample.reply:
            connection.sendall(bytes([byte]))
            time.sleep(0.0002)
        while connection.recv(4096):
            pass

    assert over_a_socket(sample, trickle) == sample.value


@each_sample
def test_a_truncated_reply_never_passes_for_an_answer(sample):
    for size in range(len(sample.reply)):
        with pytest.raises(CutShortError):
            feed(sample.dialogue(*sample.args), sample.reply[:size])


@each_sample
@pytest.mark.parametrize("greeting", [b"HTTP/1.1 400 Bad Request\r\n", b"SSH-2.0-OpenSSH\r\n", b"\xff" * 8])
def test_another_protocol_is_refused_from_its_first_bytes(sample, greeting):
    with pytest.raises(WireError):
        feed(sample.dialogue(*sample.args), greeting)


@each_sample
@pytest.mark.parametrize("filler", [b"\0", b"\xff"])
def test_an_endless_reply_is_cut_off(sample, filler):
    def flood(connection):
        while True:
            connection.sendall(filler * 65536)

    assert over_a_socket(sample, flood).kind is FailureKind.OTHER_PROTOCOL


@pytest.mark.parametrize(
    ("name", "reply"),
    [
        ("gluster-volume", words(0x8000_0000 | (2 << 20) + 1)),
        ("gluster-ping", (words(4096) + bytes(4096)) * 3),
        ("nfs-null", words(0x8001_0000)),
        ("smb2", words(1 << 20)),
        ("iscsi-list", b"\x23\x81\0\0\0\xff\xff\xff" + bytes(40)),
        ("nvme", b"\x01\0\x80\0\xff\xff\xff\x7f"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_oversized_reply_is_refused_unread(name, reply):
    sample = SAMPLES[name]
    with pytest.raises(WireError):
        feed(sample.dialogue(*sample.args), reply)


def test_an_endless_list_of_targets_counts_as_no_list():
    sample = SAMPLES["iscsi-list"]
    listing = iscsi_pdu(0x24, 0x40, b"x" * 65536) * 17
    assert feed(sample.dialogue(True), LOGIN + listing + iscsi_pdu(0x26, 0x80)) == (0, None)


@each_sample
@settings(max_examples=40)
@given(st.lists(st.tuples(st.integers(0, 400), st.binary(max_size=4), st.integers(0, 4)), max_size=4))
def test_a_damaged_reply_breaks_nothing(sample, damage):
    reply = sample.reply
    for place, inserted, removed in damage:
        place %= len(reply) + 1
        reply = reply[:place] + inserted + reply[place + removed :]
    survives(sample, reply + bytes(64))
