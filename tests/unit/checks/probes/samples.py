"""Every dialogue with a good reply, built from the protocols' layouts, and the value that it should give."""

import struct
from typing import Any, NamedTuple

from volready.checks.probes import ceph, gluster_wire, iscsi, nfs, nvme, smb, tls
from volready.checks.probes.steps import WireError
from volready.checks.probes.sunrpc import opaque, words
from volready.checks.probes.volfile import Brick, Graph


class Sample(NamedTuple):
    dialogue: Any
    args: tuple
    reply: bytes
    value: Any


class CutShortError(Exception):
    """The dialogue wants more than there is."""

    def __init__(self, wanted):
        self.wanted = wanted


def feed(dialogue, data):
    """Run a dialogue on these bytes alone."""
    try:
        request = next(dialogue)
        while True:
            size = 0 if isinstance(request, bytes) else request
            assert size >= 0
            if size > len(data):
                raise CutShortError(size)
            request, data = dialogue.send(data[:size]), data[size:]
    except StopIteration as stop:
        return stop.value


def survives(sample, data):
    """Anything may come of bad bytes but another exception, or a wish for too much memory."""
    try:
        value = feed(sample.dialogue(*sample.args), data)
    except WireError:
        return
    except CutShortError as cut:
        assert cut.wanted <= gluster_wire.MAX_VOLFILE
        return
    if isinstance(value, Graph):
        assert value.bricks
        assert not value.works(lambda brick: False)


def rpc_reply(results=b"", status=0):
    body = b"vr\r\n" + words(1, 0, 0, 0, status) + results
    return words(0x8000_0000 | len(body)) + body


def volfile(*translators):
    """From (name, type, options, children)."""
    return "".join(
        f"volume {name}\n    type {kind}\n"
        + "".join(f"    option {key} {value}\n" for key, value in options.items())
        + (f"    subvolumes {children}\n" if children else "")
        + "end-volume\n\n"
        for name, kind, options, children in translators
    )


def client(name, host="gluster1", **options):
    return name, "protocol/client", {"remote-host": host, "remote-subvolume": f"/{name}", **options}, ""


def iscsi_pdu(opcode, flags, data=b"", status=0):
    header = struct.pack(">BB2xI28xH10x", opcode, flags, len(data), status)
    return header + data + bytes(-len(data) % 4)


def framed(message):
    return len(message).to_bytes(4, "big") + message


def tls_record(*kinds):
    body = b"".join(bytes([kind, 0, 0, 3]) + b"abc" for kind in kinds)
    return struct.pack(">BHH", 22, 0x0303, len(body)) + body


SPEC = volfile(client("a")).encode()
LOGIN = iscsi_pdu(0x23, 0x81, b"AuthMethod=None\0") + iscsi_pdu(0x23, 0x87)
LISTING = iscsi_pdu(0x24, 0x40, b"TargetName=iqn.A\0Target") + iscsi_pdu(0x24, 0x80, b"Name=iqn.b\0")
RPC_DENIED = words(0x8000_0014) + b"vr\r\n" + words(1, 1, 1, 2)

SAMPLES = {
    "ceph-msgr1": Sample(ceph.banner, (), b"ceph v027", "msgr1"),
    "ceph-msgr2": Sample(ceph.banner, (), b"ceph v2\n\x10\0" + bytes(16), "msgr2"),
    "gluster-ping": Sample(gluster_wire.ping, (), rpc_reply(), True),
    "gluster-denied": Sample(gluster_wire.ping, (), RPC_DENIED, False),
    "gluster-fragments": Sample(
        gluster_wire.ping, (), words(6) + rpc_reply()[4:10] + words(0x8000_0012) + rpc_reply()[10:], True
    ),
    "gluster-volume": Sample(
        gluster_wire.fetch_volume,
        ("v",),
        rpc_reply(words(len(SPEC), 0) + opaque(SPEC)),
        Graph((Brick("gluster1", "/a"),)),
    ),
    "gluster-no-volume": Sample(gluster_wire.fetch_volume, ("v",), rpc_reply(words(0xFFFF_FFFF, 2, 0)), 2),
    "gluster-port": Sample(gluster_wire.brick_port, ("/a",), rpc_reply(words(0, 0, 0, 49152)), 49152),
    "tls-certificate": Sample(tls.may_want_certificate, (), tls_record(2, 11) + tls_record(12, 13), True),
    "tls-web": Sample(tls.may_want_certificate, (), tls_record(2, 11, 12, 14), False),
    "nfs-null": Sample(nfs.null, (nfs.NFS, 4), rpc_reply(), None),
    "nfs-versions": Sample(nfs.null, (nfs.NFS, 2), rpc_reply(words(3, 4), status=2), (3, 4)),
    "nfs-minor": Sample(nfs.lacks_minor_version, (2,), rpc_reply(words(10021, 0, 0)), True),
    "rpcbind": Sample(nfs.registered_port, (nfs.MOUNTD, 3, "tcp"), rpc_reply(words(20048)), 20048),
    "rpcbind6": Sample(
        nfs.registered_port, (nfs.MOUNTD, 3, "tcp6"), rpc_reply(opaque(b"fd77::2.78.80")), 20048
    ),
    "iscsi-list": Sample(
        iscsi.discover, (True,), LOGIN + LISTING + iscsi_pdu(0x26, 0x80), (0, {"iqn.a", "iqn.b"})
    ),
    "iscsi-chap": Sample(iscsi.discover, (True,), iscsi_pdu(0x23, 0, status=0x0201), (0x0201, None)),
    "smb2": Sample(
        smb.negotiate,
        ((0x0302, 0x0311),),
        framed(struct.pack("<4s60xHHH58x", b"\xfeSMB", 65, 1, 0x0311)),
        "3.1.1",
    ),
    "smb1": Sample(smb.negotiate_smb1, (), framed(struct.pack("<4s28xBH32x", b"\xffSMB", 17, 0)), "1.0"),
    "nvme": Sample(nvme.initialize, (), struct.pack("<BxBxI120x", 1, 128, 128), True),
    "nvme-terminate": Sample(nvme.initialize, (), struct.pack("<BxBxI", 3, 24, 24), False),
}
