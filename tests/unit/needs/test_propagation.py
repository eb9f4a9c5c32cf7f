"""What a DaemonSet's mountPropagation and a volume's options ask of the node, through the ConfigMap."""

from volready.agent.needs.config import Config
from volready.agent.needs.config_file import dump_config, parse_published
from volready.agent.needs.derive import derive
from volready.checks.model import Propagation

NAME = "a.example.com"
MOUNTS = {
    "/k/plugins_registry/": "None",
    f"/k/plugins/{NAME}": "None",
    "/k/": "Bidirectional",
    "/srv/a/": "Bidirectional",
    "/": "HostToContainer",
}


def test_propagation_outside_the_kubelets_folder_reaches_the_agents():
    pod = {
        "volumes": [{"name": path, "hostPath": {"path": path}} for path in MOUNTS],
        "containers": [
            {"volumeMounts": [{"name": path, "mountPropagation": mode} for path, mode in MOUNTS.items()]}
        ],
    }
    items = [
        {"kind": "CSIDriver", "metadata": {"name": NAME}},
        {"kind": "DaemonSet", "metadata": {"name": "a"}, "spec": {"template": {"spec": pod}}},
    ]
    needs, _ = derive(items, learnt=False)
    published = parse_published(dump_config(Config(tuple(needs))), "test").needs
    assert {each for need in published for each in need.propagation} == {
        Propagation("/", "HostToContainer"),
        Propagation("/srv/a", "Bidirectional"),
    }
