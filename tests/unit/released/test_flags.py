"""Every flag that ea13c68 documented is still taken, in each spelling."""

import pytest

from volready.agent.cli import command_parser

NEEDS = "--require=nfs --server=nfs://a --config=c -f=a --filename=a --from-cluster --ignore=nfs"
CLUSTER = "--kubeconfig=k --context=c"
NODE = "--host-root=/ --node-name=n"
VERSION = "--kubelet-version=1.31"
ONCE = f"{NEEDS} {CLUSTER} {NODE} --node-labels=a=b {VERSION} -n=a --namespace=a --image=i --strict"
SELECTOR = "-l=a=b --selector=a=b"
FLAGS = {
    "check": f"{ONCE} --timeout=3s --fault=node --deep --fail-if-empty --wait=5m -v --verbose"
    " -o=text -o=json -o=junit --output=npd",
    "fix": f"{ONCE} --apply -y --yes",
    "agent": f"{NEEDS} {CLUSTER} {NODE} {VERSION} --kubelet-credentials --needs-namespace=a"
    " --interval=30s --timeout=3s --listen=off --no-pod-events --check-config",
    "needs": f"{NEEDS} {CLUSTER} -o=yaml -o=text --output=json",
    "explain": f"{CLUSTER} {SELECTOR} -n=a --namespace=a -A --all-namespaces -f=a --file=a"
    " --save=s --config=c -o=text -o=json --output=markdown",
    "predict": f"{CLUSTER} {SELECTOR} -f=a --filename=a -n=a --namespace=a --drain=n {VERSION}"
    " --cluster-file=a --offline --strict --config=c -o=text -o=json --output=junit",
    "status": f"{CLUSTER} {SELECTOR} {VERSION} --config=c --needs-namespace=a -o=text --output=json",
    "controller": f"{CLUSTER} --config=c --needs-namespace=a --max-withdrawn=25%"
    " --stale-after=15m --listen=off",
    "cleanup": f"{CLUSTER} {NODE} --kubelet-credentials --needs-namespace=a --all-nodes --wait=1m --force",
}


@pytest.mark.parametrize("command", FLAGS)
def test_every_flag_is_taken(command):
    for flag in FLAGS[command].split():
        command_parser(command).parse_args(flag.split("=", 1))  # a refusal raises UsageError


@pytest.mark.parametrize("command", ["check", "fix", "agent", "needs", "explain", "predict"])
def test_files_are_named_alike_for_every_command(command):
    args = command_parser(command).parse_args(["-f", "a", "b", "--file", "c", "--filename=d"])
    assert args.filename == ["a", "b", "c", "d"]
