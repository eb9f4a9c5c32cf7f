"""What `predict` says the API server would refuse, against a server-side dry run."""

import contextlib
import io
import json

import pytest

from tests.lab.harness.cluster import Cluster
from tests.lab.harness.network import Network
from tests.lab.harness.wait import wait_for
from tests.lab.prediction.dry_runs import BOUND, CASES, EXISTING, NAMESPACES
from volready.agent.cli import main

REFUSALS = {each.fault for each in CASES}


@pytest.fixture(scope="module")
def cluster():
    with Network() as network, Cluster(network, controllers=True) as found:
        found.apply("---\n" + "\n---\n".join(NAMESPACES))
        for name in ("plain", "baseline", "restricted"):
            wait_for(name, lambda name=name: found.get(f"/api/v1/namespaces/{name}/serviceaccounts/default"))
        found.kubectl("apply", "-n", "plain", "-f", "-", input="---\n" + "\n---\n".join(EXISTING))

        def is_settled():
            claims = found.get("/api/v1/namespaces/plain/persistentvolumeclaims")["items"]
            used = found.get("/api/v1/namespaces/plain/resourcequotas/room")["status"].get("used")
            is_bound = all(each["status"]["phase"] == "Bound" for each in claims)
            return is_bound and used == {"requests.storage": f"{len(BOUND)}Gi"}

        wait_for("the claims and the quota", is_settled, 120)
        yield found


@pytest.mark.parametrize("case", CASES, ids=lambda each: each.name)
def test_predict_fails_exactly_what_the_api_server_refuses(cluster, case, tmp_path):
    path = tmp_path / "case.yaml"
    path.write_text(f"---\n{case.text}\n")
    place = [] if "namespace: " in case.text else ["-n", "plain"]
    with cluster.network.entered(), contextlib.redirect_stdout(io.StringIO()) as output:
        main(["predict", "-f", str(path), *place, "-o", "json", f"--kubeconfig={cluster.kubeconfig()}"])
    causes = [cause for each in json.loads(output.getvalue())["workloads"] for cause in each["causes"]]
    predicted = {each["id"] for each in causes if each["status"] == "fail"} & REFUSALS

    real = cluster.kubectl(
        "apply", "--dry-run=server", *place, "-f", "-", input=path.read_text(), check=False
    )

    assert (real.returncode != 0) == bool(case.fault), real.stderr
    assert "error parsing" not in real.stderr
    assert (case.fault in predicted) if case.fault else not predicted, (causes, real.stderr)
