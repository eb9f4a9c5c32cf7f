"""Settings for every test: repeatable property tests, and how files are shared among xdist workers."""

import compileall

import pytest
from hypothesis import HealthCheck, settings

# No deadlines: lab tests keep the machine busy.
settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")

pytest.register_assert_rewrite("tests.lab.harness")

GUEST_GROUP = "guests"


def pytest_configure(config):
    # xdist would start with the groups that have the most tests, which are the quick ones.
    config.option.loadscopereorder = False
    # With PYTHONDONTWRITEBYTECODE, each of the tests' many starts of the program would compile it anew.
    if not hasattr(config, "workerinput"):
        for folder in ("agent", "checks"):
            compileall.compile_dir(config.rootpath / folder, quiet=1)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """For `--dist loadgroup`: one group a file, so that its lab starts once; the long groups go first."""
    for item in items:
        if not item.get_closest_marker("xdist_group"):
            file = item.nodeid.partition("::")[0].removesuffix(".py").replace("/", ".")
            item.add_marker(pytest.mark.xdist_group(GUEST_GROUP if _needs_guest(item) else file))
    items.sort(key=lambda item: (not _needs_guest(item), item.path.parent.name != "lab"))


def _needs_guest(item):
    return item.path.name.startswith("test_guest_")
