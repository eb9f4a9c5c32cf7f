"""The table of node states, each of which a real kubelet judges. The word before the colon names the judge.

A row gives a state's name, its set-up and, for a fault, volready's reason and words of the real failure.
CI runs the rows marked ci. `python -m tests.lab.agreement.states` prints the totals.
"""

from collections import Counter

from tests.lab.agreement.csi_states import ON_NEW_NODE
from tests.lab.agreement.guest_states import IN_GUEST
from tests.lab.agreement.node_states import ON_OLD_NODE
from tests.lab.agreement.setup_states import SET_UP_WRONGLY
from tests.lab.harness.cluster import NEW, OLD

BY_KUBELET = {
    f"kubelet {OLD} in the guest": IN_GUEST + SET_UP_WRONGLY,
    f"kubelet {OLD}": ON_OLD_NODE,
    f"kubelet {NEW}": ON_NEW_NODE,
}
STATES = [state for states in BY_KUBELET.values() for state in states]


def totals():
    """The figures that the docs quote, by name."""
    return {
        "states": len(STATES),
        **{kubelet: len(states) for kubelet, states in BY_KUBELET.items()},
        "through a CSI driver": sum(state.through_csi for state in STATES),
        **Counter(state.kind for state in STATES),
        "only a warning": sum(bool(state.only_warns) for state in STATES),
        "in CI": sum(state.ci for state in STATES),
    }


if __name__ == "__main__":
    for name, count in totals().items():
        print(f"{count:>4}  {name}")
    for kubelet, states in BY_KUBELET.items():
        judges = Counter(state.judge for state in states)
        print(f"{kubelet}:", ", ".join(f"{judge} {count}" for judge, count in judges.items()))
    for state in STATES:
        if state.only_warns:
            print(f"only a warning for '{state.name}': {state.only_warns}")
