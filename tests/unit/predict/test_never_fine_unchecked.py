"""Exit status 0 means that what was asked about was judged, and can be applied."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.lab.harness.manifests import manifest
from tests.lab.prediction.objects import bound, claim, csi, deployment, pod, secret, uses
from tests.unit.predict.clusters import EBS, TWO_NODES, as_bound, node, running
from volready.agent.cli import main

SCRATCH = {"emptyDir": {}}


@pytest.mark.parametrize(
    "items",
    [
        [secret()],
        [deployment(uses()) | {"kind": "Deploymnet", "spec": {}}],
        [pod(uses()) | {"status": {"phase": "Succeeded"}}],
        [manifest("List", "", items=[])],
    ],
)
def test_input_in_which_nothing_is_judged_is_not_known(predict, items):
    answer = predict(items, TWO_NODES)
    assert (answer.status, json.loads(answer.out)["ready"]) == (3, False)
    assert predict(items, TWO_NODES, output="text").out.startswith("Not known: nothing was judged.")
    assert "<error" in predict(items, TWO_NODES, output="junit").out


def in_namespace(name):
    item = running(pod(), "n1")
    return item | {"metadata": item["metadata"] | {"namespace": name}}


@pytest.mark.parametrize("question", ["--drain=n1", "--kubelet-version=1.31"])
def test_a_misspelt_namespace_is_refused(predict, question):
    cluster = [*TWO_NODES, in_namespace("shop"), in_namespace("bank")]
    assert predict(None, cluster, question, "-n", "shop").status == 0
    assert predict(None, cluster, question, "-n", "default").status == 0  # it has no pod, but exists
    answer = predict(None, cluster, question, "-n", "shpo")
    assert answer.status == 2 and "no namespace 'shpo'" in answer.err


@pytest.mark.parametrize(
    ("change", "status"),
    [
        ({}, 0),
        ({"of_class": None}, 0),
        ({"of_class": "other"}, 1),
        ({"of_class": ""}, 1),
        ({"modes": ["ReadWriteMany"]}, 1),
        ({"size": "1Mi"}, 1),
        ({"volumeMode": "Block"}, 1),
        ({"volumeName": "other"}, 1),
    ],
)
def test_a_change_that_the_api_server_would_refuse_fails(predict, change, status):
    volume, held = as_bound(bound(csi(EBS)))
    for users in ([], [deployment(uses())]):
        answer = predict([claim(**change), *users], [*TWO_NODES, volume, held])
        assert (answer.status, "would refuse" in answer.out) == (status, bool(status))


def test_a_warning_hides_no_unknown(predict):
    unseen = node("n3") | {"status": {}}
    for volumes in ([{"secret": {"secretName": "other"}}], [{"secret": {"secretName": "other"}}, SCRATCH]):
        cluster = [*TWO_NODES, unseen, running(pod(*volumes), "n1")]
        answer = predict(None, cluster, "--drain=n1")
        assert (answer.status, answer.workloads[0]["verdict"]) == (3, "unknown")
    assert {each["status"] for each in answer.workloads[0]["causes"]} == {"warn", "unknown"}
    assert predict(None, cluster, "--drain=n1", "--strict").status == 1


@pytest.fixture
def server(tmp_path):
    """Gives a kubeconfig for a server that answers each path with `answer(path)`: a status and a body."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, body = listener.answer(self.path.partition("?")[0])
            self.send_response(status)
            self.send_header("Content-Length", str(len(json.dumps(body))))
            self.end_headers()
            self.wfile.write(json.dumps(body).encode())

        def log_message(self, *_):
            pass

    def serve(answer):
        listener.answer = answer
        config = {
            "clusters": [{"name": "a", "cluster": {"server": f"http://127.0.0.1:{listener.server_port}"}}],
            "contexts": [{"name": "a", "context": {"cluster": "a"}}],
            "current-context": "a",
        }
        (tmp_path / "kubeconfig").write_text(json.dumps(config))
        return f"--kubeconfig={tmp_path / 'kubeconfig'}"

    with HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,), daemon=True).start()
        yield serve
        listener.shutdown()


@pytest.mark.parametrize(
    "command",
    [
        "predict --kubelet-version=1.31",
        "predict --drain=n1",
        "predict deploy/app",
        "predict -f FILE",
        "explain",
        "explain -A",
        "explain app",
        "explain node/n1",
        "explain -l app=a",
    ],
)
def test_a_server_that_has_nothing_is_no_empty_cluster(server, tmp_path, capsys, command):
    (tmp_path / "app").write_text(json.dumps(deployment()))
    words = command.replace("FILE", str(tmp_path / "app")).split()
    assert main([*words, server(lambda _: (404, {}))]) == 3
    said = capsys.readouterr()
    assert "404" in said.err and not said.out


@pytest.mark.parametrize("question", ["--drain=n1", "--kubelet-version=1.31"])
@pytest.mark.parametrize(("of_namespace", "status"), [(200, 0), (404, 2), (403, 3)])
def test_an_empty_namespace_passes_only_if_it_is_known_to_exist(server, question, of_namespace, status):
    def answer(path):
        if path == "/api/v1/namespaces/shop":
            return of_namespace, manifest("Namespace", "shop")
        items = [node("n1")] if path == "/api/v1/nodes" else []
        return 200, {"kind": "NodeList", "metadata": {"resourceVersion": "1"}, "items": items}

    assert main(["predict", question, "-n", "shop", server(answer)]) == status
