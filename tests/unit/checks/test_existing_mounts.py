"""The toucher's caps, and how mount tables become findings. Real hung mounts are in the lab."""

import errno
import os
from types import SimpleNamespace

import pytest

from volready.checks.catalog import BUILT_IN
from volready.checks.host import touch
from volready.checks.host.cache import Cache
from volready.checks.host.mounts import MountTable
from volready.checks.host.pods import KnownPods
from volready.checks.host.touch import HUNG, MountPath, Room, Touched
from volready.checks.host.tree import Tree
from volready.checks.model import Endpoint, Status, verdict
from volready.checks.mounts import existing
from volready.checks.mounts import existing as mounts


def states_of(places):
    return {place: each.state for place, each in touch.touch(places).items()}


class Unkillable:
    ended = None

    def poll(self):
        return self.ended


@pytest.fixture
def unreaped(monkeypatch):
    monkeypatch.setattr(touch, "_unreaped", {})
    return touch._unreaped


@pytest.fixture
def hanging(tmp_path, monkeypatch, unreaped):
    """The real child, except that it hangs on paths that end in "hang"."""
    script = tmp_path / "toucher.py"
    script.write_text(
        "import runpy, sys, time\n"
        f"main = runpy.run_path({touch.TOUCHER!r})['main']\n"
        "main.__globals__['touch'] = lambda libc, path: time.sleep(60) if path.endswith(b'hang') else [0]\n"
        "main(60)\n"
    )
    monkeypatch.setattr(touch, "TOUCHER", str(script))
    monkeypatch.setattr(touch, "PATIENCE", 1)
    yield
    for child in unreaped:
        child.wait(60)


def test_a_thousand_places_take_one_child(tmp_path, unreaped):
    spots = [MountPath(number, f"server{number % 50}", str(tmp_path)) for number in range(1000)]
    gone = MountPath("gone", "server0", str(tmp_path / "gone"))
    assert states_of([*spots, gone]) == dict.fromkeys(spots, 0) | {gone: errno.ENOENT}
    (child,) = unreaped
    assert child.wait(60) in (0, -9)


def test_a_dead_server_takes_few_threads_and_hides_no_other(hanging):
    dead = [MountPath(("dead", number), "dead", "/hang") for number in range(500)]
    mixed = [MountPath(("mixed", number), "mixed", "/fine" if number else "/hang") for number in range(500)]
    expected = dict.fromkeys(mixed, 0) | dict.fromkeys(
        [mixed[0], *dead[: touch.MAX_WAITING_PER_SERVER]], HUNG
    )
    assert states_of(dead + mixed) == expected


def test_what_a_child_is_stuck_on_is_left_alone_until_it_is_reaped(tmp_path, unreaped):
    spots = [MountPath(number, "server", str(tmp_path)) for number in range(9)]
    child = Unkillable()
    unreaped[child] = spots[:1]
    assert states_of(spots) == dict.fromkeys(spots, 0) | {spots[0]: HUNG}
    unreaped[child] = spots[:4]
    assert states_of(spots) == dict.fromkeys(spots[:4], HUNG)
    child.ended = -9
    assert states_of(spots) == dict.fromkeys(spots, 0)


def test_stuck_children_are_capped(tmp_path, unreaped):
    unreaped.update(
        {Unkillable(): [MountPath(number, "a", "/")] for number in range(touch.MAX_STUCK_CHILDREN)}
    )
    assert states_of([MountPath("new", "b", str(tmp_path))]) == {}


def as_touched(state):
    return Touched(0, state) if isinstance(state, Room) else Touched(state)


@pytest.fixture
def judge(tmp_path, monkeypatch):
    """Judge mounts, given as (place under the root dir, "TYPE SOURCE OPTIONS", state or None)."""
    (tmp_path / "data/kubelet").mkdir(parents=True)
    (tmp_path / "link").symlink_to("/data/kubelet")
    (tmp_path / "var/log/pods/shop_web_uid1").mkdir(parents=True)
    monkeypatch.setattr(os, "geteuid", lambda: 0)
    monkeypatch.setattr(mounts, "_probe", lambda host, needs, timeout: run.asked.update(needs) or {})

    def run(*rows):
        devices = {kind: number for number, (_, kind, _) in enumerate(rows)}
        lines = [f"1 1 0:{devices[kind]} / /data/kubelet/{place} rw - {kind}" for place, kind, _ in rows]
        states = {f"{tmp_path}/data/kubelet/{place}": state for place, _, state in rows}

        def pretend(spots):
            run.touched += spots
            return {spot: as_touched(states[spot.path]) for spot in spots if states[spot.path] is not None}

        monkeypatch.setattr(mounts, "touch", pretend)
        host = SimpleNamespace(
            live=True,
            view=Tree(str(tmp_path)),
            kubelet=SimpleNamespace(root_dir="/link", process=None),
            known_pods=lambda: run.pods,
            once=lambda _, gather: gather(),
            mount_files=[os.devnull],
            mounts=MountTable("\n".join(lines)),
            cache=cache,
            catalog=BUILT_IN,
        )
        return mounts.check_mounts(host, 3)

    cache, run.asked, run.touched = Cache(clock=lambda: 0), {}, []
    run.pods = None
    return run


NFS = "nfs4 files:/a rw,vers=4.1,addr=10.77.0.2"


def test_local_filesystems_start_no_child(judge):
    assert judge(("pods/uid1/volumes/a/b", "tmpfs tmpfs rw", 0), ("x", "fuseblk /dev/sdb rw", 0)) == []
    assert judge.touched == []


def test_a_staged_volume_is_touched_once_and_names_every_pod(judge):
    places = ["plugins/globalmount", "pods/uid1/volumes/a/b", "pods/uid2/volume-subpaths/a/b/0"]
    (finding,) = judge(*((place, NFS, errno.ESTALE) for place in places))
    assert len(judge.touched) == 1
    assert finding.message.endswith("it affects pods shop/web, uid2")


def test_only_good_news_is_reused(judge):
    for state, touches in [(HUNG, 1), (HUNG, 2), (0, 3), (0, 3)]:
        judge(("a", NFS, state))
        assert len(judge.touched) == touches


@pytest.mark.parametrize(
    ("kind", "state", "status"),
    [
        (NFS, None, Status.UNKNOWN),
        (NFS, errno.ENOENT, Status.PASS),
        (NFS, errno.EACCES, Status.FAIL),
        ("fuse.s3fs s3fs rw", errno.EACCES, Status.PASS),
        ("fuse.s3fs s3fs rw", errno.ENOTCONN, Status.FAIL),
    ],
)
def test_what_each_outcome_means(kind, state, status, judge):
    assert [finding.status for finding in judge(("a", kind, state))] == [status]


@pytest.mark.parametrize(
    ("kind", "endpoints"),
    [
        ("cifs //files/share rw,vers=3.1.1,addr=fd77::2", [("fd77::2", 0)]),
        ("fuse.glusterfs gluster1:/v rw", [("gluster1", 0)]),
        ("ceph 10.77.0.2:6789,[fd77::3]:6789:/a rw", [("10.77.0.2", 6789), ("fd77::3", 6789)]),
        (
            "ceph admin@id.fs=/ rw,mon_addr=10.77.0.2:3300/10.77.0.3:3300",
            [("10.77.0.2", 3300), ("10.77.0.3", 3300)],
        ),
    ],
)
def test_which_server_is_asked_about_a_hung_mount(kind, endpoints, judge):
    judge(("a", kind, HUNG))
    (need,) = judge.asked.values()
    assert (need.server.endpoints, need.learnt) == (tuple(Endpoint(*each) for each in endpoints), True)


def test_a_hostile_name_stays_text(judge):
    (finding,) = judge(("$(reboot)", "fuse.a,b \\033[2J rw", errno.ENOTCONN))
    assert finding.id == "base.mount.fuse.a+b"
    assert finding.message.isprintable()
    assert finding.fix.endswith("umount '/data/kubelet/$(reboot)'")


def test_the_timeout_reaches_the_probe_of_a_stale_mounts_server(node, monkeypatch):
    timeouts = []
    monkeypatch.setattr(existing, "check_mounts", lambda host, timeout: timeouts.append(timeout) or [])
    node.check("--timeout=17s")
    assert timeouts == [17]


GIB = 1 << 30


@pytest.mark.parametrize(
    ("kind", "room", "words"),
    [
        (NFS, Room(GIB, GIB // 9, 100, 10), None),
        (NFS, Room(GIB, GIB // 11, 100, 50), "under 10% of its space"),
        (NFS, Room(GIB, GIB, 100, 9), "under 10% of its inodes"),
        (NFS, Room(GIB, 0, 100, 9), "no space left"),
        (NFS, Room(GIB, GIB, 0, 0), None),
        (NFS, Room(), None),
        (NFS.replace(" rw", " ro"), Room(GIB, 0, 100, 0), None),
        ("fuse.s3fs s3fs rw", Room(GIB, GIB, 100, 0), None),
    ],
)
def test_a_volume_that_is_short_of_room_warns_and_is_not_the_nodes_fault(kind, room, words, judge):
    warnings = [each for each in judge(("pods/uid1/volumes/a/pv", kind, room)) if each.reason]
    assert [(each.status, each.fault.value, words in each.message) for each in warnings] == (
        [(Status.WARN, "server", True)] if words else []
    )


@pytest.mark.parametrize(("unsure", "status"), [(False, Status.PASS), (True, Status.UNKNOWN)])
def test_a_fault_in_a_volume_that_may_not_be_inline_is_unknown(unsure, status, judge):
    judge.pods = KnownPods(lambda pod: True, lambda pod, volume: True, lambda pod: unsure)
    assert verdict(judge(("pods/uid1/volumes/a/pv", NFS, errno.ESTALE))) is status
