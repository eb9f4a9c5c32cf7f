"""What an agent finds is what NodeReport answers, and what was left out is not known."""

import json
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.reports import checked, mounted, probed, reported
from volready.agent.common.names import REPORT
from volready.agent.conditions.annotation import MAX_BYTES
from volready.agent.conditions.details import VolumeUse
from volready.agent.conditions.report import NodeReport
from volready.agent.conditions.use import fullest
from volready.agent.needs.syntax import parse_server
from volready.checks import check_node
from volready.checks.model import Need, Reason, Status

A, B = Need("csi", driver="a.example.com"), Need("csi", driver="b.example.com")


def read(*findings, **details):
    return NodeReport.read(reported("n1", *findings, **details))


def read_conditions_only(*findings):
    return NodeReport.read(reported("n1", *findings) | {"metadata": {"name": "n1"}})


def annotation(node):
    return node["metadata"]["annotations"][REPORT]


def server(report, url):
    need = parse_server(url)
    result = report.server(need.family, need.server)
    return result.state, result.only_server


def test_one_drivers_failure_is_not_anothers():
    report = read(checked(A, Reason.DriverNotRegistered, A.driver, "no socket", "start it"), checked(B))
    assert report.check(A).status is Status.FAIL
    assert report.check(A).troubles[0][1:5] == (Reason.DriverNotRegistered, A.driver, "no socket", "start it")
    assert report.check(B) == (Status.PASS, (), (), ())
    assert report.check(replace(A, driver="c")) == (Status.UNKNOWN, (), (), ("the driver c",))


def test_real_checks_of_local_paths_that_share_a_source(node):
    (node.root / "mnt/here").mkdir(parents=True)
    here, gone, other = (
        Need("local", path=f"/mnt/{name}", sources=("x",)) for name in ("here", "gone", "other")
    )
    report = read(*check_node([here, gone], host_root=str(node.root)))
    assert report.check(here).status is Status.PASS
    assert [each.subject for each in report.check(gone).troubles] == ["/mnt/gone"]
    assert report.check(other) == (Status.UNKNOWN, (), (), ("the path /mnt/other",))


def test_real_checks_blame_a_filesystem_on_its_volumes_and_a_client_on_all(node):
    needs = [Need("rbd"), Need("rbd", fs_type="xfs")]
    report = read(*check_node(needs, host_root=str(node.root), kubelet_version="1.25"))
    ext4, xfs, btrfs = (
        {each.subject for each in report.check(Need("rbd", fs_type=name)).troubles}
        for name in ("ext4", "xfs", "btrfs")
    )
    assert "rbd" in ext4 & xfs & btrfs
    assert "mkfs.xfs" in xfs - ext4 - btrfs


@pytest.mark.parametrize("change", [{"fs_type": "xfs"}, {"features": ("encrypted",)}, {"pool": "lvm:fast"}])
def test_what_no_volume_asked_for_was_not_checked(change):
    assert read(checked(A)).check(replace(A, **change)).status is Status.UNKNOWN
    assert read(checked(replace(A, **change))).check(replace(A, **change)).status is Status.PASS


def test_a_failure_for_a_feature_is_only_suspected_of_a_volume_without_it():
    verdict = read(checked(replace(A, features=("encrypted",)), Reason.BinaryMissing)).check(A)
    assert (verdict.status, verdict.troubles, len(verdict.suspects)) == (Status.UNKNOWN, (), 1)


def test_what_only_warns_because_nothing_uses_it_fails_a_volume(node):
    unused = Need("nfs", advisory=True)
    report = read(*check_node([unused], host_root=str(node.root)))
    assert (report.check(unused).status, report.check(Need("nfs")).status) == (Status.WARN, Status.FAIL)


def test_a_password_among_the_mount_options_is_not_published():
    assert "hunter2" not in annotation(
        reported("n1", checked(Need("smb", options=("vers=3,password=hunter2",))))
    )


def test_servers():
    report = read(
        probed("nfs", "up/a"),
        probed("nfs", "up/shy", only_server=True),
        probed("nfs", "up/gone", Reason.RemotePathMissing),
        probed("nfs", "down/a", Reason.ServerUnreachable),
        probed("nfs", "slow/a", Reason.ServerUnreachable, status=Status.WARN),
    )
    assert {
        path: server(report, f"nfs://{path}") for path in ("up/a", "up/shy", "up/new", "up/gone/below")
    } == {
        "up/a": ("reached", False),
        "up/shy": ("reached", True),
        "up/new": ("reached", True),
        "up/gone/below": ("failing", False),
    }
    states = [server(report, f"nfs://{path}")[0] for path in ("down/new", "slow/a", "other/a")]
    assert states == ["failing", "degraded", "unprobed"]
    assert "only the server was checked for up/shy" in report.conditions["volready/NFSReachable"].message


def test_mounts():
    report = read(mounted("pv1", Reason.StaleMount, ["u1"]), mounted("pv2", Reason.VolumeUnhealthy, ["u2"]))
    assert [(each.subject, each.reason) for each in report.mounts("u2", "a/b").troubles] == [
        ("pv2", Reason.VolumeUnhealthy)
    ]
    assert report.mounts("u3", "a/c").status is Status.PASS
    assert read(checked(A)).mounts("u3", "a/c").status is Status.UNKNOWN


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(1, 400), st.integers(1, 40), st.sampled_from(["x", "é" * 900]), st.integers(1, 200))
def test_it_always_fits_and_what_was_cut_is_never_fine(size, every, text, width):
    needs = [Need("local", path=f"/{'p' * width}/{n}") for n in range(size)]
    findings = [checked(Need("base"))]
    for n, need in enumerate(needs):
        is_bad = n % every == 0
        findings += [
            checked(need, Reason.PathMissing if is_bad else None, need.path, text, text),
            probed("nfs", f"files/{n}", Reason.RemotePathMissing if is_bad else None, text),
            mounted(f"pv{n}", Reason.StaleMount if is_bad else None, [f"u{n}"], text),
        ]
    node = reported("n1", *findings)
    assert len(annotation(node).encode()) <= MAX_BYTES
    report = NodeReport.read(node)
    assert (report.check(Need("base")).status, report.check(needs[0]).status) == (Status.PASS, Status.FAIL)
    for n, need in enumerate(needs):
        wrong, wrong_state = (Status.PASS, "reached") if n % every == 0 else (Status.FAIL, "failing")
        assert wrong not in (report.check(need).status, report.mounts(f"u{n}", "").status)
        assert server(report, f"nfs://files/{n}")[0] != wrong_state


@pytest.mark.parametrize(
    "text",
    [
        "{",
        "[" * 8000,
        '{"version":2}',
        '{"version":1,"conditions":[]}',
        '{"version":1,"conditions":{"CSIReady":{"status":"False","checked":[{"driver":"a"}],"troubles":[7]}}}',
        '{"version":1,"conditions":{"CSIReady":{"status":"False","troubles":[{"checked":[3]}]}}}',
        '{"version":1,"use":{"claims":[{"space":1e999}]}}',
        json.dumps({"version": 1, "stopped": "x" * MAX_BYTES}),
    ],
    ids=lambda text: text[-30:],
)
def test_a_bad_annotation_is_read_as_none(text):
    finding = checked(A, Reason.DriverNotRegistered)
    node = reported("n1", finding)
    node["metadata"]["annotations"][REPORT] = text
    assert NodeReport.read(node) == read_conditions_only(finding)


def test_a_condition_that_someone_else_changed_outranks_the_annotation():
    node = reported("n1", checked(A))
    node["status"]["conditions"][0] |= {"status": "Unknown", "reason": "Undetermined"}
    assert NodeReport.read(node).check(A).status is Status.UNKNOWN


def test_conditions_alone_tell_less():
    report = read_conditions_only(
        checked(Need("local", path="/a")),
        checked(Need("nfs"), Reason.BinaryMissing, "mount.nfs", "mount.nfs is missing", "install it"),
        checked(A, Reason.DriverNotRegistered, A.driver, f"{A.driver} has no socket"),
        probed("nfs", "down/a", Reason.NoRoute),
        probed("nfs", "up/a"),
        mounted("pv", Reason.StaleMount, ["u1"], "it hangs; it affects pod shop/web"),
    )
    trouble = report.check(Need("nfs")).troubles[0]
    assert (trouble.reason, trouble.subject, trouble.fix) == (Reason.BinaryMissing, "mount.nfs", "install it")
    statuses = [report.check(each).status for each in (Need("local"), Need("local", path="/a"), A, B)]
    assert statuses == [Status.PASS, Status.UNKNOWN, Status.FAIL, Status.UNKNOWN]
    assert [server(report, f"nfs://{name}/a") for name in ("down", "up")] == [
        ("failing", False),
        ("reached", True),
    ]
    assert report.mounts("", "shop/web").troubles[0].reason is Reason.StaleMount


def test_equal_reports_are_parsed_once():
    first, second = (NodeReport.read(json.loads(json.dumps(reported(name, checked(A))))) for name in "ab")
    assert first.details is second.details


def test_only_the_fullest_claims_are_published():
    volumes = [VolumeUse(f"a/c{n}", 60 + n, 3) for n in range(20)] + [VolumeUse("a/fast", 12, 0, 3)]
    use, is_cut = fullest(volumes, ())
    details = read(checked(A), use=use, use_cut=is_cut).details
    assert details.use[:2] == (VolumeUse("a/fast", 10, 0, 4), VolumeUse("a/c15", 75, 0))
    assert (len(details.use), details.use_cut) == (10, True)


def test_a_warning_leaves_a_version_that_nobody_asked_for_unknown():
    third = Need("nfs", options=("nfsvers=3",))
    no_statd = checked(Need("nfs"), Reason.ServiceNotRunning, status=Status.WARN)
    assert read(no_statd).check(third).unchecked == ("the mount options nfsvers=3",)
    assert read(checked(Need("nfs"))).check(third).status is Status.PASS
