from hypothesis import given
from hypothesis import strategies as st

from tests.unit.fleet.builders import conditions_from
from volready.checks import check_node
from volready.checks.model import Aspect, Finding, Need, Reason, Status


def finding(id, status=Status.PASS, reason=None, aspect=Aspect.READY, message="seen", fix="", subject="s"):
    return Finding(id, status, subject, message, reason, fix, aspect=aspect)


def test_a_failure_outranks_unknown_and_a_warning_changes_no_status():
    warning = finding("rbd.a", Status.WARN, Reason.ModuleMissing, message="after a reboot")
    unknown = finding("rbd.b", Status.UNKNOWN, Reason.Undetermined)
    failure = finding("rbd.c", Status.FAIL, Reason.BinaryMissing, message="no rbd", fix="install it")

    def condition(*findings):
        return conditions_from([finding("rbd.ok"), *findings])["volready/RBDReady"]

    assert condition(warning)[2:5] == ("True", "ChecksPassed", "after a reboot")
    assert condition(warning, unknown)[2:4] == ("Unknown", "Undetermined")
    assert condition(warning, unknown, failure)[2:4] == ("False", "BinaryMissing")
    assert condition(warning, unknown, failure).message.startswith("no rbd. Fix: install it | ")


def test_a_servers_fault_never_touches_a_ready_condition():
    conditions = conditions_from(
        [
            finding("nfs.ok"),
            finding("nfs.odd", Status.FAIL, Reason.AccessDenied),
            finding("nfs.server.a", Status.FAIL, Reason.NoRoute, Aspect.REACHABLE, subject="a"),
            finding("nfs.server.b", aspect=Aspect.REACHABLE, subject="b"),
        ]
    )
    assert conditions["volready/NFSReady"].status == "True"
    assert conditions["volready/NFSReachable"][2:5] == ("False", "NoRoute", "a: seen | reached: b")


@given(st.text(min_size=1, max_size=20), st.integers(1, 300), st.integers(1, 40), st.sampled_from(Aspect))
def test_a_message_is_bounded_and_printable_and_keeps_its_fix(text, repeats, count, aspect):
    failures = [
        finding(f"iscsi.{index}", Status.FAIL, Reason.DiskFull, aspect, f"{index}{text * repeats}", "mend it")
        for index in range(count)
    ]
    passes = [
        finding("iscsi.initiator", aspect=aspect, subject=f"iqn{index}" * repeats) for index in range(2)
    ]
    (condition,) = conditions_from([*failures, *passes]).values()
    assert len(condition.message.encode()) <= 1024
    assert condition.message.isprintable()
    assert "Fix: mend it" in condition.message


def test_a_node_that_lacks_an_unused_family_is_true_but_says_why(node):
    def condition(*needs):
        findings = check_node(needs, host_root=str(node.root), kubelet_version="1.25")
        return conditions_from(findings)["volready/RBDReady"][2:4]

    released = Need("rbd", advisory=True)
    assert condition(released) == ("True", "NotInUse")
    assert condition(released, Need("rbd")) == ("False", "BinaryMissing")
    node.program("/usr/bin/rbd").module("rbd")
    assert condition(released) == ("True", "ChecksPassed")
