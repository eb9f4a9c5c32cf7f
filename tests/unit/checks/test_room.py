"""When a volume's use foretells that it will be full. Time is simulated, at the agent's usual interval."""

import random

import pytest

from volready.checks.mounts.room import Room, record, shortage

SIZE = 100 << 30
HOUR, DAY = 3600, 86400


def warnings(share_used, seconds, *, inodes=False):
    """The times at which there is a warning, given the share that is in use at each."""
    record({})
    times = []
    for now in range(0, seconds, 30):
        free = int(SIZE * (1 - share_used(now)))
        room = Room(SIZE, SIZE, SIZE, free) if inodes else Room(SIZE, free)
        record({"pv": room}, now)
        if lack := shortage(room, "pv"):
            assert lack.startswith(f"will be out of {'inodes' if inodes else 'space'}")
            times.append(now)
    record({})
    return times


@pytest.mark.parametrize("inodes", [False, True])
def test_steady_growth_warns_after_an_hour_and_goes_on_warning(inodes):
    assert warnings(lambda now: 0.3 + 0.2 * now / DAY, DAY, inodes=inodes) == list(range(HOUR, DAY, 30))


@pytest.mark.parametrize(
    "use",
    [
        pytest.param(lambda now: 0.3 + 0.2 * now / DAY + 0.02 * (now % 1800) / 1800, id="under a sawtooth"),
        pytest.param(lambda now: 0.3 + 0.2 * (now // HOUR) / 24, id="in hourly steps"),
        pytest.param(lambda now: 0.3 + 0.2 * now / DAY + random.Random(now).random() / 50, id="in noise"),
    ],
)
def test_uneven_growth_warns_within_half_a_day(use):
    assert set(range(12 * HOUR, DAY, 30)) <= set(warnings(use, DAY))


@pytest.mark.parametrize(
    "use",
    [
        pytest.param(lambda now: 0.5, id="flat"),
        pytest.param(lambda now: 0.3 + 0.05 * now / DAY, id="slow"),
        pytest.param(lambda now: 0.2 + 0.5 * min(max(now - HOUR, 0), 1800) / 1800, id="a burst"),
        pytest.param(lambda now: 0.2 + 0.5 * min(now, 900) / 900 + now / DAY / 1000, id="a burst, then slow"),
        pytest.param(lambda now: 0.2 + 0.5 * (now % 420) / 420, id="a sawtooth of minutes"),
        pytest.param(lambda now: 0.2 + 0.5 * (now % 2700) / 2700, id="a sawtooth of most of an hour"),
        pytest.param(lambda now: 0.5 + random.Random(now).random() / 5, id="noise"),
    ],
)
def test_no_false_alarm(use):
    assert warnings(use, 4 * DAY) == []


@pytest.mark.parametrize("period", [3 * HOUR, DAY])
def test_a_long_sawtooth_warns_only_until_it_has_been_seen_to_fall(period):
    assert max(warnings(lambda now: 0.2 + 0.5 * (now % period) / period, 5 * DAY)) <= period + 1200


def test_the_warning_ends_when_the_growth_does():
    assert max(warnings(lambda now: 0.3 + 0.2 * min(now, 8 * HOUR) / DAY, DAY)) < 11 * HOUR
