"""Which of a driver's logs is read for a volume, and what is said when it cannot be."""

import pytest

from tests.lab.harness.manifests import claim_source, manifest
from tests.unit.explain.samples import explain_pod, failed
from tests.unit.explain.test_any_object import bound
from tests.unit.explain.test_cluster import EVENTS, PODS, Api, event, waiting
from volready.agent.cluster.targets import Question
from volready.agent.common.errors import UnavailableError
from volready.agent.explain.inquiry import explain_live
from volready.agent.kube.errors import ApiError

DRIVER, HANDLE = "disk.csi.test", "vol-0123456789abcdef"
ERROR = f"E0101 10:00:00.000000 1 a.go:1] GRPC error: {HANDLE}: mount.nfs: Connection refused"


def driver_pod(name, node, sidecar, folder=""):
    containers = [{"name": "plugin", "image": "localhost/disk-csi:1"}, {"name": sidecar, "image": sidecar}]
    volumes = [{"hostPath": {"path": f"/var/lib/kubelet/plugins/{folder}/"}}] if folder else []
    return manifest("Pod", name, "csi", spec={"nodeName": node, "containers": containers, "volumes": volumes})


class WithLogs(Api):
    def __init__(self, *, attached, log=ERROR):
        volume, claim = bound("data", {"csi": {"driver": DRIVER, "volumeHandle": HANDLE}})
        spec = {"nodeName": "node1", "source": {"persistentVolumeName": "data"}}
        timeout = failed("rpc error: code = DeadlineExceeded desc = context deadline exceeded")
        pods = [
            driver_pod("controller", "node2", "csi-attacher"),
            driver_pod("here", "node1", "registrar", DRIVER),
            driver_pod("there", "node2", "registrar", DRIVER),
            driver_pod("other", "node1", "registrar", "other.csi.test"),
        ]
        attachment = manifest("VolumeAttachment", "csi-1", spec=spec, status={"attached": attached})
        super().__init__(
            {
                f"{PODS}/web": waiting(claim_source("data")),
                EVENTS: [event("uid-web", timeout)],
                "/api/v1/pods": pods,
                "/api/v1/nodes/node1": manifest("Node", "node1"),
                "/api/v1/persistentvolumes/data": volume,
                "/api/v1/namespaces/default/persistentvolumeclaims/data": claim,
                "/apis/storage.k8s.io/v1/volumeattachments": [attachment],
            }
        )
        self.log, self.read = log, set()

    def read_text(self, path, params, seconds):
        self.read.add(path.split("/")[-2])
        if isinstance(self.log, int):
            raise ApiError(self.log, "refused")
        return self.log


@pytest.mark.parametrize(("attached", "pod"), [(True, "here"), (False, "controller")])
def test_the_log_of_the_step_that_fails_says_what_the_event_does_not(attached, pod):
    first = explain_pod(api := WithLogs(attached=attached), "default", "web").causes[0]
    assert (first.reason.name, api.read) == ("ServerUnreachable", {pod})
    assert first.evidence[0].startswith(f"The log of Pod csi/{pod}, container ")


@pytest.mark.parametrize(
    ("log", "note"),
    [(403, "may not get pods/log in csi"), (0, "Pod csi/here (no answer)"), (ERROR.replace("0123", "9"), "")],
)
def test_without_a_log_about_the_volume_the_cause_stays_open(log, note):
    report = explain_pod(WithLogs(attached=True, log=log), "default", "web")
    assert report.causes[0].reason.name == "Undetermined" and note in " ".join(report.notes)


def test_a_workload_whose_pods_may_not_be_listed_is_not_said_to_have_none():
    api = Api(
        {
            "/apis/apps/v1/namespaces/default/deployments/web": manifest("Deployment", "web", "default"),
            PODS: 403,
        }
    )
    with pytest.raises(UnavailableError, match="may not list pods in default"):
        explain_live(api, Question("Deployment", "web"), "default")
