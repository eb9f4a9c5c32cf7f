"""On Debian's kernel and against real servers, the verdict is whether a real kubelet starts the pod."""

import pytest

from tests.lab.agreement.guest import GuestLab
from tests.lab.agreement.guest_states import IN_GUEST
from tests.lab.agreement.setup_states import SET_UP_WRONGLY
from tests.lab.agreement.state import cases
from tests.lab.harness.cluster import OLD, Cluster
from tests.lab.harness.guest_node import GuestNode
from tests.lab.harness.network import Network

# It boots a guest of its own, so it need not wait for the tests that share one.
pytestmark = pytest.mark.xdist_group("guest-with-kubelet")


@pytest.fixture(scope="module")
def lab():
    with (
        Network() as network,
        Cluster(network, OLD, controllers=True) as cluster,
        GuestNode(cluster) as node,
        GuestLab(node) as lab,
    ):
        yield lab


@pytest.mark.parametrize("state", cases(IN_GUEST + SET_UP_WRONGLY))
def test_agreement(lab, state):
    lab.decide(state)
