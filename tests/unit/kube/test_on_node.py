"""`check node/NAME` under faults that a real cluster cannot be made to show."""

import io
import json

import pytest
from wsproto.connection import Connection, ConnectionType
from wsproto.events import BytesMessage

from volready.agent.cli import main
from volready.agent.remote import pods

NODE, NO_PODS = (200, {"metadata": {"name": "n1"}}), (200, {"items": []})
RUNNING = (200, {"status": {"containerStatuses": [{"name": "one-shot", "state": {"running": {}}}]}})
UNTIL_CREATE = [NODE, *[NO_PODS] * 4]
UNTIL_EXEC = [*UNTIL_CREATE, (201, {}), RUNNING]


def ended(code):
    return b"\x03" + json.dumps({"details": {"causes": [{"reason": "ExitCode", "message": code}]}}).encode()


def stream(*messages):
    def answer(handler):
        frames = Connection(ConnectionType.SERVER)
        head = b"HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\n\r\n"
        handler.wfile.write(head + b"".join(frames.send(BytesMessage(each)) for each in messages))
        handler.connection.recv(4096)
        handler.close_connection = True

    return answer


@pytest.fixture
def check(server, kubeconfig, capsys):
    def run(*script):
        server.script.extend(script)
        status = main(["check", "node/n1", f"--kubeconfig={kubeconfig({'token': 't'})}"])
        return status, *capsys.readouterr()

    return run


def was_removed(server):
    (created,) = (each for each in server.requests if each.method == "POST")
    last = server.requests[-1]
    return (last.method, last.path) == ("DELETE", f"{created.path}/{created.body['metadata']['name']}")


def test_the_nodes_text_cannot_steer_the_terminal(check, server):
    status, out, _ = check(*UNTIL_EXEC, stream(b"\x01caf\xc3", b"\x01\xa9 \x1b[2J\n", ended("65")))
    assert status == 1 and out.startswith("café ") and "\x1b" not in out
    assert was_removed(server)


@pytest.mark.parametrize("last", [b"\x01", ended("137"), ended("1"), b'\x03{"status": "Success"}', b"\x03["])
def test_an_answer_that_is_cut_short_is_unknown(check, server, last):
    status, _, err = check(*UNTIL_EXEC, stream(b"\x01Ready", last))
    assert status == 3 and "internal error" not in err
    assert was_removed(server)


def test_a_pod_whose_creation_may_have_worked_is_removed(check, server):
    assert check(*UNTIL_CREATE, (504, {"message": "timed out"}))[0] == 3
    assert was_removed(server)


def test_a_pod_that_cannot_be_removed_is_named(check, monkeypatch):
    monkeypatch.setattr(pods.time, "sleep", lambda _: None)
    status, _, err = check(*UNTIL_EXEC, stream(ended("64")), *[(500, {})] * 3)
    assert status == 0 and "kubectl delete pod -n kube-system volready-one-shot-" in err


@pytest.mark.parametrize(
    ("state", "complaint"),
    [
        ({"nodeInfo": {"operatingSystem": "windows"}}, "only Linux nodes"),
        ({"conditions": [{"type": "Ready", "status": "Unknown"}]}, "has stopped reporting"),
    ],
)
def test_no_pod_is_sent_where_none_can_run(check, server, state, complaint):
    status, _, err = check((200, {"metadata": {"name": "n1"}, "status": state}))
    assert (status, len(server.requests)) == (3, 1) and complaint in err


def test_a_look_alike_in_another_namespace_is_not_chosen(check, server):
    def agent(namespace):
        spec = {"hostPID": True, "containers": [{"name": "agent", "securityContext": {"privileged": True}}]}
        return {"metadata": {"name": "a", "namespace": namespace}, "spec": spec}

    status, _, err = check(NODE, (200, {"items": [agent("tenant"), agent("volready")]}))
    assert (status, len(server.requests)) == (2, 2) and "name yours with -n" in err


def test_a_question_is_asked_here_and_shown_after_its_script(server, kubeconfig, capsys, monkeypatch):
    monkeypatch.setattr("sys.stdin", terminal := io.StringIO("n\n"))
    monkeypatch.setattr(terminal, "isatty", lambda: True)
    asking = stream(b"\x01script\n\x05Run th", b"\x01is? \x05rest\n", ended("65"))
    server.script.extend([NODE, *[NO_PODS] * 3, (201, {}), RUNNING, asking])
    assert main(["fix", "node/n1", "--apply", f"--kubeconfig={kubeconfig({'token': 't'})}"]) == 1
    out, err = capsys.readouterr()
    assert (out, err.endswith("Run this? "), terminal.read()) == ("script\nrest\n", True, "")


@pytest.mark.parametrize(("refusal", "status"), [(None, 0), (403, 3), (404, 3)])
def test_needs_from_a_cluster_that_hides_its_classes(server, kubeconfig, refusal, status):
    server.script.extend([NO_PODS, (refusal, {}) if refusal else NO_PODS, NO_PODS, NO_PODS])
    flags = ["--from-cluster", "--config=/dev/null", f"--kubeconfig={kubeconfig({'token': 't'})}"]
    assert main(["needs", *flags]) == status


def test_the_node_may_follow_a_file(server, kubeconfig, tmp_path):
    (tmp_path / "list.json").write_text('{"kind": "List", "items": []}')
    server.script.append((404, {}))
    words = ["-f", str(tmp_path / "list.json"), "node/n1", f"--kubeconfig={kubeconfig({'token': 't'})}"]
    assert main(["check", *words]) == 2
    assert server.requests[0].path == "/api/v1/nodes/n1"
