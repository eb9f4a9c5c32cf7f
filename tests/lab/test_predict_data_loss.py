"""Real Helm upgrades and uninstalls: exactly the volumes that `predict` called destroyed are gone.

The controller manager's own hostPath provisioner makes and erases the volumes. No pod has to run for that.
"""

import json
import shutil
import time
from contextlib import ExitStack
from pathlib import Path

import pytest
import yaml

from tests.lab.harness.chart import HELM
from tests.lab.harness.cluster import Cluster
from tests.lab.harness.manifests import manifest
from tests.lab.harness.network import Network
from tests.lab.harness.process import VOLREADY
from tests.lab.harness.wait import wait_for
from tests.lab.prediction.objects import STORAGE
from tests.lab.prediction.removals import ERASED, RETAINED, SCENARIOS, app

QUIET_SECONDS = 8  # for which nothing more may be erased; the volume controller looks every 2
CASES = [(each, helm) for helm in (4, 3) for each in SCENARIOS]


class ProvisioningCluster(Cluster):
    def _spawn(self, program, *flags):
        if program == "kube-controller-manager":
            flags += ("--enable-hostpath-provisioner",)
        return super()._spawn(program, *flags)

    def volumes(self):
        return self.get("/api/v1/persistentvolumes")["items"]


class Release:
    def __init__(self, cluster, scenario, helm):
        self.cluster, self.scenario, self.version = cluster, scenario, helm
        self.namespace = f"{scenario.name}-{helm}"
        self.folder = cluster.directory / self.namespace
        self.config = cluster.kubeconfig()
        self.files, self.causes = {}, {}  # by claim

    def helm(self, *args):
        argv = [HELM[self.version], f"--kubeconfig={self.config}", f"--namespace={self.namespace}", *args]
        return self.cluster.network.run(argv, env={"HOME": self.cluster.directory}).stdout

    def write_chart(self, objects):
        (self.folder / "templates").mkdir(parents=True, exist_ok=True)
        (self.folder / "Chart.yaml").write_text("{apiVersion: v2, name: app, version: 1.0.0}")
        text = yaml.safe_dump_all(objects).replace("NAME", self.namespace)
        (self.folder / "templates/all.yaml").write_text(text)

    def install(self):
        self.write_chart(self.scenario.before)
        self.helm("install", "app", self.folder, "--create-namespace")
        if self.scenario.prepare:
            self.cluster.kubectl("-n", self.namespace, *self.scenario.prepare)

    def write_data(self):
        def wanted(item):
            if item["kind"] == "StatefulSet":
                return item["spec"]["replicas"]
            return int(item["kind"] == "PersistentVolumeClaim" or "volumeClaimTemplate" in json.dumps(item))

        def bound():
            own = (self.namespace, f"{self.namespace}-own")
            found = [each for each in self.cluster.volumes() if each["spec"]["claimRef"]["namespace"] in own]
            assert [each["status"]["phase"] for each in found] == ["Bound"] * sum(
                map(wanted, self.scenario.before)
            )
            return found

        for volume in wait_for(f"the volumes of {self.namespace}", bound, 120):
            file = self.files[volume["spec"]["claimRef"]["name"]] = Path(
                volume["spec"]["hostPath"]["path"], "rows"
            )
            file.write_text(self.namespace)

    def predict(self):
        old, new = self.folder.with_suffix(".old"), self.folder.with_suffix(".new")
        old.write_text(self.helm("get", "manifest", "app"))
        flags = ["--delete", "-f", old]
        if self.scenario.after is not None:
            self.write_chart(self.scenario.after)
            new.write_text(self.helm("template", "app", self.folder))
            flags = ["-f", new, *(["--previous", old] if self.scenario.has_previous else [])]
        argv = [VOLREADY, "predict", *flags, "-n", self.namespace, "--kubeconfig", self.config, "-o", "json"]
        done = self.cluster.network.run(argv, check=False)
        assert done.stdout, done.stderr
        for entry in json.loads(done.stdout)["workloads"]:
            for cause in entry["causes"]:
                if cause["id"].startswith("data."):
                    self.causes[entry["name"].rpartition("/")[2]] = cause

    def change(self):
        if self.scenario.follows_advice:
            env = {
                "KUBECONFIG": self.config,
                "PATH": f"{self.cluster.bin}:/usr/bin:/bin",
                "HOME": self.folder,
            }
            for cause in self.causes.values():
                self.cluster.network.run(cause["steps"][0]["command"], env=env)
        if self.scenario.after is None:
            self.helm("uninstall", "app")
        else:
            self.helm("upgrade", "app", self.folder)

    @property
    def doomed(self):
        called = {name for name, cause in self.causes.items() if cause["status"] == "fail"}
        return set() if self.scenario.follows_advice else called

    @property
    def erased(self):
        return {name for name, file in self.files.items() if not file.exists()}


def remove_folders(cluster):
    for volume in cluster.volumes():
        shutil.rmtree(volume["spec"]["hostPath"]["path"], ignore_errors=True)


@pytest.fixture(scope="module")
def played(request):
    asked = [each.callspec.params for each in request.session.items if each.path == request.path]
    with ExitStack() as stack:
        cluster = stack.enter_context(ProvisioningCluster(stack.enter_context(Network()), controllers=True))
        stack.callback(remove_folders, cluster)
        cluster.apply(
            manifest(
                "StorageClass", name, api=STORAGE, provisioner="kubernetes.io/host-path", reclaimPolicy=policy
            )
            for name, policy in ((ERASED, "Delete"), (RETAINED, "Retain"))
        )
        releases = [
            Release(cluster, scenario, helm)
            for scenario, helm in CASES
            if any((each["scenario"], each["helm"]) == (scenario, helm) for each in asked)
        ]
        for step in (Release.install, Release.write_data, Release.predict, Release.change):
            for release in releases:
                step(release)
        deadline = time.monotonic() + 120
        while time.monotonic() < deadline and not all(each.doomed <= each.erased for each in releases):
            time.sleep(0.5)
        time.sleep(QUIET_SECONDS)
        yield {(each.scenario.name, each.version): each for each in releases}


@pytest.mark.timeout(3600)
@pytest.mark.parametrize(
    ("scenario", "helm"),
    [
        pytest.param(
            each, helm, id=f"{each.name}-{helm}", marks=() if each.in_ci and helm == 4 else pytest.mark.full
        )
        for each, helm in CASES
    ],
)
def test_exactly_the_volumes_called_destroyed_are_gone(played, scenario, helm):
    release = played[scenario.name, helm]
    assert release.files
    assert release.erased == release.doomed, release.causes
    ids = {"app-" if name.startswith("app-") else name: cause["id"] for name, cause in release.causes.items()}
    assert ids == scenario.expected


@pytest.mark.full
@pytest.mark.parametrize(("scenario", "helm"), [(SCENARIOS[0], 4)], ids=["unchanged-4"])
@pytest.mark.parametrize("refused", ["persistentvolumes", "persistentvolumeclaims", "deployments"])
def test_what_may_not_be_read_is_unknown(played, scenario, helm, refused):
    release = played[scenario.name, helm]
    cluster, user = release.cluster, f"system:serviceaccount:default:no-{refused}"
    allowed = {"persistentvolumes", "persistentvolumeclaims", "deployments", "pods"} - {refused}
    cluster.grant(user, [{"apiGroups": ["*"], "resources": sorted(allowed), "verbs": ["get", "list"]}])
    question = ["-f", "-"] if refused == "deployments" else ["--delete", "pvc/data"]
    argv = [VOLREADY, "predict", *question, "-n", release.namespace, "--kubeconfig", cluster.kubeconfig(user)]
    done = cluster.network.run([*argv, "-o", "json"], input=yaml.safe_dump_all(app("new")), check=False)
    ids = [cause["id"] for entry in json.loads(done.stdout)["workloads"] for cause in entry["causes"]]
    assert done.returncode != 0 and [each for each in ids if each.startswith("data.")] == ["data.not-known"]
