import pytest

from volready.checks import Fault, Need, Reason, Status, check_node, verdict


def test_the_public_interface_gives_what_the_command_gives(node):
    def check():
        return check_node([Need("rbd")], host_root=str(node.root), kubelet_version="1.25")

    node.module("rbd")
    (failure,) = (finding for finding in check() if finding.status is Status.FAIL)
    assert (failure.id, failure.reason, failure.fault) == ("rbd.binary.rbd", Reason.BinaryMissing, Fault.NODE)
    assert [finding.id for finding in check()] == list(node.check("--require", "rbd"))
    node.program("/usr/bin/rbd")
    assert verdict(check()) is Status.PASS


def test_it_refuses_what_it_does_not_know():
    with pytest.raises(ValueError, match="unknown family 'gluster'"):
        check_node([Need("gluster")])
    with pytest.raises(ValueError, match="not a Kubernetes version"):
        check_node([], kubelet_version="latest")
