"""What a trial mount refuses to do, and how it reads mount's complaints. Real trials are in the lab."""

import pytest

from tests.unit.checks.probes.peers import need
from tests.unit.explain.samples import explain
from volready.checks.model import Endpoint, Need, Reason, Status
from volready.checks.mounts import trial as deep

NO_HOST = None  # any use of the node would raise


def test_a_need_from_the_cluster_is_never_mounted():
    (finding,) = deep.trial_mounts(NO_HOST, [need("nfs", "files", path="/a", learnt=True)], 3)
    assert (finding.status, finding.required) == (Status.UNKNOWN, False)
    assert "read from the cluster" in finding.message


def test_only_paths_of_three_families_are_tried():
    assert (
        deep.trial_mounts(NO_HOST, [Need("nfs"), need("nfs", "files"), need("rbd", "mon", path="a")], 3) == []
    )


@pytest.mark.parametrize(
    "hostile",
    [
        need("glusterfs", "g", path="v --log-file=/etc/passwd"),
        need("glusterfs", "g", path="*"),
        need("smb", "s", path="share,credentials=/etc/shadow"),
        need("nfs", "-obind", path="/"),
        need("nfs", "files", path="/a\nb"),
    ],
)
def test_a_name_that_a_helper_would_misread_is_not_mounted(hostile):
    (finding,) = deep.trial_mounts(NO_HOST, [hostile], 3)
    assert "would misread" in finding.message


@pytest.mark.parametrize(
    ("family", "kept"),
    [("nfs", ("vers=3", "port=2050")), ("smb", ("vers=3", "port=2050")), ("glusterfs", ())],
)
def test_only_harmless_options_are_passed_on(family, kept):
    options = (
        "vers=3,rw",
        "bind",
        "remount",
        "bg",
        "log-file=/etc/x",
        "password=x",
        "port=2050",
        "vers=3 -v",
    )
    assert deep.harmless_options(Need(family, options=options)) == kept


def test_an_ipv6_server_on_another_port():
    arguments = deep.mount_arguments("nfs", Endpoint("fd77::2", 2050), "/a b", ["vers=3"])
    assert arguments[-3:] == [
        "port=2050,vers=3,nolock,retry=0,ro,nosuid,nodev",
        "[fd77::2]:/a b",
        "/tmp/trial",
    ]


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ("mount.nfs: No such device", Reason.ModuleMissing),
        ("mount error: cifs filesystem not supported by the system", Reason.ModuleMissing),
        ("mount.nfs: Protocol not supported", Reason.WrongService),
        ("mount.nfs: an incorrect mount option was specified", Reason.BadMountOption),
        ("mount.nfs: Connection timed out", Reason.ServerUnreachable),
        (
            "[now] E [mount.c:1:x] 0-fuse: cannot open /dev/fuse (No such file or directory)",
            Reason.DeviceMissing,
        ),
        ("something new", Reason.Undetermined),
    ],
)
def test_mounts_complaints(output, reason):
    assert deep.diagnose(output, Need("nfs"))[0] is reason


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ("mount.nfs: No route to host", Reason.NoRoute),
        ("mount error(112): Host is down", Reason.WrongService),
        ("mount.nfs: Not a directory", Reason.RemotePathMissing),
        ("mount.nfs: rpc.statd is not running but is required for remote locking.", Reason.ServiceNotRunning),
    ],
)
def test_a_trial_and_explain_read_an_error_alike(output, reason):
    report = explain(f'MountVolume.SetUp failed for volume "v" : {output}')
    assert (deep.diagnose(output, Need("nfs"))[:2], report.causes[0].reason) == ((reason, output), reason)


@pytest.mark.parametrize(
    ("output", "reason"),
    [
        ("0-mgmt: failed to fetch volume file (key:/v)", Reason.AccessDenied),
        ("mount reported success, but: Transport endpoint is not connected", Reason.ServerUnreachable),
        ("mount: /tmp/trial: unknown filesystem type 'nfs'.", Reason.ModuleMissing),
    ],
)
def test_a_trial_rules_out_what_it_has_just_seen_work(output, reason):
    assert deep.diagnose(output, Need("glusterfs"))[0] is reason
