"""One row of the table, and what it means for volready to agree."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

# Shell functions for a state's set-up. Whatever they touch, `restore` puts back.
TOOLS = r"""
save() {
    for path; do
        copy=/var/tmp/saved/$(echo "$path" | tr / %)
        [ ! -d "$copy" ] || continue
        mkdir -p "$copy"
        if [ -e "$path" ] || [ -L "$path" ]; then cp -a "$path" "$copy/old"; fi
    done
}
hide() {
    for path; do
        copy=/var/tmp/saved/$(echo "$path" | tr / %)
        mkdir -p "$copy"; mv "$path" "$copy/old"
    done
}
put() { save "$1"; mkdir -p "${1%/*}"; printf '%b\n' "$2" > "$1"; }
modconf() { put /etc/modprobe.d/state.conf "$1"; }
mask() { for unit; do save "/etc/systemd/system/$unit"; done; systemctl -q mask --now "$@"; }
restore() {
    reload=
    for copy in /var/tmp/saved/*; do
        [ -d "$copy" ] || continue
        path=$(echo "${copy##*/}" | tr % /)
        rm -rf "$path"
        if [ -e "$copy/old" ] || [ -L "$copy/old" ]; then mv "$copy/old" "$path"; fi
        rmdir "$copy"
        case $path in /etc/systemd/*) reload=yes ;; esac
    done
    [ -z "$reload" ] || systemctl daemon-reload
}
"""


@dataclass(frozen=True)
class State:
    name: str  # starts with the judge's name: the kind of volume
    kind: str  # "healthy", "odd" (healthy, but a simple check would fail it) or "faulty"
    setup: str = ""  # shell, on the node
    reason: str = ""  # of each of volready's failures, sorted and joined by spaces
    says: str = ""  # in the real failure, so that it is the failure that was meant
    undo: str = ""  # shell, for what neither `restore` nor the judge undoes
    volume: dict = field(default_factory=dict)  # what the judge mounts differently
    server: Callable | None = None  # given the family's server, a context manager that changes it
    plugin: dict | None = None  # the keywords of a CsiPlugin that is started for this state
    driver: Callable | None = None  # given that plugin, a context manager that changes it
    settles: bool = False  # volready may call it Transient for a time, and is asked until it does not
    boot: str = ""  # kernel arguments, in the guest
    kubelet: dict = field(default_factory=dict)  # KubeletOptions, on a lab node
    only_warns: str = ""  # why volready cannot be sure of this fault, and so exits 0 with a warning
    fixed_for: dict | None = None  # a need: the commands printed for its failures are run after the set-up
    ci: bool = False

    @property
    def judge(self):
        return self.name.partition(":")[0]

    @property
    def through_csi(self):
        return self.judge.startswith("csi")


def healthy(name, setup="", **details):
    return State(name, "healthy", setup, **details)


def odd(name, setup="", **details):
    return State(name, "odd", setup, **details)


def faulty(name, setup, reason, says, **details):
    return State(name, "faulty", setup, reason, says, **details)


def cases(states):
    """Parameters for pytest, in the order that needs the fewest restarts."""
    chosen = sorted(states, key=lambda state: (state.boot, str(state.kubelet) if state.kubelet else ""))
    return [
        pytest.param(s, id=s.name.replace(" ", "-"), marks=() if s.ci else pytest.mark.full) for s in chosen
    ]


def assert_agreement(state, check, worked, output):
    """`check` is volready's answer, given before the pod that `worked` or not."""
    seen = f"volready:\n{check}\nthe kubelet:\n{output}"
    assert worked == (state.kind != "faulty"), f"the state is not what the table says\n{seen}"
    assert state.says in output, f"it failed for another reason\n{seen}"
    fails = not (worked or state.only_warns)
    assert check.status == int(fails), f"{'missed fault' if fails else 'false alarm'}\n{seen}"
    status = "warn" if state.only_warns else "fail"
    reasons = {each["reason"] for each in check.findings if each["status"] == status and each["required"]}
    assert " ".join(sorted(reasons)) == state.reason, seen
