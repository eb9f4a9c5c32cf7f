import itertools

import pytest

from tests.unit.checks.probes.samples import client, volfile
from volready.checks.probes.gluster import volume_name
from volready.checks.probes.steps import WireError
from volready.checks.probes.volfile import parse_volfile


def workable(graph):
    """The smallest sets of live bricks that serve the volume, as in "ab ac"."""
    names = [brick.path[1] for brick in graph.bricks]
    found = []
    for size in range(len(names) + 1):
        for alive in map(set, itertools.combinations(names, size)):
            if graph.works(lambda brick, alive=alive: brick.path[1] in alive):
                found += [] if any(smaller <= alive for smaller in found) else [alive]
    return " ".join("".join(sorted(each)) for each in found)


@pytest.mark.parametrize(
    ("kind", "options", "bricks", "expected"),
    [
        ("cluster/distribute", {}, "ab", "ab"),
        ("cluster/replicate", {}, "ab", "a b"),
        ("cluster/replicate", {"quorum-type": "auto"}, "ab", "a"),
        ("cluster/replicate", {}, "abc", "ab ac bc"),
        ("cluster/replicate", {}, "abcd", "ab ac ad bcd"),
        ("cluster/replicate", {"quorum-type": "none"}, "abc", "a b c"),
        ("cluster/replicate", {"quorum-type": "fixed", "quorum-count": 3}, "abc", "abc"),
        ("cluster/replicate", {"arbiter-count": 1}, "abc", "ab ac bc"),
        ("cluster/replicate", {"arbiter-count": 1, "quorum-type": "none"}, "abc", "a b"),
        ("cluster/replicate", {"thin-arbiter": "c:/c"}, "abc", "ab ac bc"),
        ("cluster/disperse", {"redundancy": 1}, "abc", "ab ac bc"),
        ("cluster/disperse", {"redundancy": 9}, "ab", "a b"),
        ("features/snapview-client", {}, "ab", "a"),
    ],
)
def test_which_bricks_a_volume_needs(kind, options, bricks, expected):
    text = volfile(
        *map(client, bricks), ("x", kind, options, " ".join(bricks)), ("top", "debug/io-stats", {}, "x")
    )
    assert workable(parse_volfile(text)) == expected


def test_a_distributed_replica_needs_one_of_each_pair():
    pairs = [("left", "cluster/replicate", {}, "a b"), ("right", "cluster/replicate", {}, "c d")]
    text = volfile(*map(client, "abcd"), *pairs, ("top", "cluster/distribute", {}, "left right"))
    assert workable(parse_volfile(text)) == "ac ad bc bd"


def test_a_deep_graph_needs_no_recursion():
    chain = [(f"n{number + 1}", "features/x", {}, f"n{number}") for number in range(5000)]
    assert parse_volfile(volfile(client("n0"), *chain)).works(lambda brick: True)


@pytest.mark.parametrize(
    "translators",
    [
        [],
        [("loop", "cluster/distribute", {}, "loop")],
        [("leaf", "storage/posix", {}, "")],
        [client("a", host="")],
        [client("a", **{"remote-port": 70000})],
        [client(f"n{number}") for number in range(9000)],
    ],
    ids=["empty", "loop", "no brick", "no host", "bad port", "too large"],
)
def test_a_broken_volfile_is_refused(translators):
    with pytest.raises(WireError):
        parse_volfile(volfile(*translators))


def test_a_password_is_not_kept():
    assert "hunter2" not in repr(parse_volfile(volfile(client("a", password="hunter2"))))


@pytest.mark.parametrize(
    ("path", "name"), [("v", "v"), ("/v/", "v"), ("/v/sub/dir", "v"), ("snaps/s/v", "/snaps/s/v"), ("/", "")]
)
def test_the_name_that_glusterd_is_asked_for(path, name):
    assert volume_name(path) == name
