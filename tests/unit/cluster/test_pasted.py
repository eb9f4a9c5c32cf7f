"""However text was saved or pasted it gives the same result, and what is secret in it stays out."""

import json
import shlex
import socket
import textwrap

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.unit.explain import samples
from tests.unit.explain.samples import INCIDENTS, NO_RBD, PASSWORD, explain, failed, gist, mount_output, row
from volready.agent.cli import main
from volready.agent.cluster.pasted import collector, lines, reader
from volready.agent.common.errors import UsageError
from volready.agent.kube.paths import RESOURCES
from volready.agent.report.causes import cause_block
from volready.agent.report.explanation import as_json, as_text


@pytest.fixture
def run(tmp_path, capsys):
    def run(content, *flags):
        path = tmp_path / "input.txt"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        status = main(["explain", "-f", str(path), *flags])
        output = capsys.readouterr()
        return status, output.out + output.err

    return run


def each_line(before, after=""):
    return lambda text: "".join(f"{before}{line}{after}\n" for line in text.split("\n"))


FORMS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "indented": lambda text: textwrap.indent(text, "    "),
    "quoted": each_line("> "),
    "coloured": each_line("\x1b[33m", "\x1b[0m"),
    "framed": each_line("│ ", "   │"),
    "double-spaced": each_line("", "\n"),
    "fenced": lambda text: f"It is stuck:\n```console\n{text}```\nAny idea?",
    "escaped": lambda text: json.dumps({"stdout": text}, ensure_ascii=False),
    "twice": lambda text: text + text,
}


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("text", INCIDENTS, ids=["rbd", "gluster", "secret"])
def test_the_form_of_the_text_does_not_change_the_causes(run, text, form):
    status, output = run(FORMS[form](text), "-o", "json")
    causes = [(each["reason"], each["subject"], each["confidence"]) for each in json.loads(output)["causes"]]
    assert (status, causes) == (0, gist(explain(text)))


NO_HELPER = mount_output("nfs", "files.test:/srv", "mount: /x: unknown filesystem type 'nfs'.")
KLOG = "E0501 12:00:00.000001    77 nestedpendingoperations.go:348] "
LOGS = {
    "journal": each_line("May 01 12:00:00 node1 kubelet[77]: ")(KLOG + NO_HELPER),
    "iso": each_line("2024-05-01T12:00:00+0000 node1 k3s[77]: ")(KLOG + NO_HELPER),
    "structured": f'{KLOG}"Error syncing pod" err={json.dumps(NO_HELPER)} pod="app/web"',
    "json": json.dumps({"ts": 1, "msg": "failed", "err": NO_HELPER}),
    "journal-json": json.dumps({"MESSAGE": KLOG + NO_HELPER, "_HOSTNAME": "node1"}),
    "pretty-json": json.dumps({"Msg": NO_HELPER}, indent=2),
    "event": json.dumps({"apiVersion": "events.k8s.io/v1", "kind": "Event", "note": NO_HELPER}, indent=4),
    "one-line": NO_HELPER.replace("\n", " "),
    "far-along-a-line": "x " * 30_000 + NO_HELPER.replace("\n", " "),
    "broken-yaml": f"kind: Event\nmessage: {json.dumps(NO_HELPER)}\nsource: [cut",
}


@pytest.mark.parametrize("form", LOGS)
def test_one_error_in_each_form_of_log(form):
    report = explain(LOGS[form])
    assert gist(report) == [("BinaryMissing", "mount.nfs", "certain")]
    assert report.causes[0].volumes == ("data",)


@pytest.mark.parametrize(
    "carrier",
    [
        "password={}",
        "pass=a,{}",
        'password="two words {}"',
        "username=me%{}",
        "name=admin,secret={}",
        "--key={}",
        "--key {}",
        "--dhchap-secret {}",
        "-n node.session.auth.password -v {}",
        "redis://me:{}@db.test/1",
        "https://{}@git.test",
        "Authorization: Bearer {}",
        '"accountKey":"{}"',
        '\\"token\\":\\"{}\\"',
        "secrets:map[anything:{}]",
        "Env:[]EnvVar{{EnvVar{{Name:DSN,Value:{},}}}}",
        "DATABASE_DSN={}",
        "https://store.test/c?sv=1&sig={}",
    ],
)
@pytest.mark.parametrize("error", ["mount error(13): Permission denied", "something new"])
def test_a_credential_beside_an_error_is_masked(carrier, error):
    report = explain(row(failed(f"{error} {carrier.format(PASSWORD)}")))
    assert error in report.causes[0].evidence[0]
    assert PASSWORD not in as_json(report) + as_text(report)


@pytest.mark.parametrize(
    "holder",
    [
        samples.TWO_RBD_VOLUMES,
        f"kind: Secret\nmetadata:\n  name: a\nstringData:\n  anything: {PASSWORD}\n",
        f"kind: Pod\nspec:\n  containers:\n  - env:\n    - name: API_TOKEN\n      value: {PASSWORD}\n",
        f"    Environment:\n      DB_PASSWORD:  {PASSWORD}\n",
    ],
)
def test_a_known_credential_is_masked_wherever_a_message_repeats_it(holder):
    report = explain(f"{holder}\n{failed(f'mount error(13): no login as {PASSWORD}')}")
    assert "no login as ***" in as_json(report) and PASSWORD not in as_json(report)


@pytest.mark.parametrize(
    "template",
    [
        "Name: a\nContainers:\n  c:\n    Environment:\n      NOTE: {}\n",
        "    Environment:\n      NOTE: {}\n",
        "  env:\n  - name: NOTE\n    value: {}\n",
        "kind: Secret\nmetadata:\n  annotations:\n    note: '{}'\n",
        "kind: Secret\nstringData:\n  note: {}\n  cut: [",
        "Name: a\nNamespace: b\n\nData\n====\nnote:\n----\n{}\n",
    ],
)
def test_values_that_read_like_errors_are_not_quoted(template):
    report = explain(f"{NO_RBD}\n\n" + template.format("mount error(13) hidden-words"))
    assert "hidden-words" not in as_json(report)


def test_names_from_the_input_cannot_steer_a_shell_or_a_terminal():
    name = "$HOME&reboot\x07"
    report = explain(failed(f"mount.nfs: Failed to resolve server {name}: unknown"))
    assert name in shlex.split(report.causes[0].fix.replace("'s ", " "))
    assert shlex.quote(name) in report.causes[0].fix and "\x07" not in as_text(report)


def test_it_opens_no_connection_and_starts_no_program(run, monkeypatch):
    def refuse(*args, **_):
        pytest.fail(f"tried {args}")

    for name in ("socket", "getaddrinfo", "gethostbyname"):
        monkeypatch.setattr(socket, name, refuse)
    monkeypatch.setattr("subprocess.Popen", refuse)
    monkeypatch.setenv("KUBECONFIG", "/absent")
    status, output = run("\n".join([*INCIDENTS, *LOGS.values()]))
    assert status == 0 and "BinaryMissing: rbd (certain)" in output


def test_the_text_gives_cause_fault_evidence_and_fix(run):
    assert run(failed('secret "db" not found')) == (
        0,
        "ObjectMissing: Secret db (certain)\n"
        "  Cause     The Secret does not exist.\n"
        "  Fault     an API object, not the node\n"
        "  Affects   volume data\n"
        '  Evidence  MountVolume.SetUp failed for volume "data" : secret "db" not found\n'
        "  Fix       Create Secret db in the pod's namespace, or correct the name that refers to it.\n",
    )


def test_a_runner_up_follows_the_cause_whose_evidence_it_shares(run):
    text = f"{failed('mount.nfs: No route to host', 'a')}\n{failed('no fc disk found', 'b')}"
    titles = [line.partition(":")[0] for line in run(text)[1].splitlines() if line[:1].strip()]
    assert titles[titles.index("NoRoute") + 1] == "Or ServerUnreachable" and len(titles) == 3


def test_json_has_the_fields_of_the_contract(run):
    (cause,) = json.loads(run(samples.SECRET_TIMEOUT, "-o", "json")[1])["causes"]
    assert cause.keys() >= {"reason", "fault", "subject", "volume", "confidence", "evidence", "fix"}
    assert (cause["fault"], cause["volume"]) == ("cluster", "tls")
    assert (cause["owner"], cause["phase"], cause["driver"]) == ("workload", "mount", "")


BOMB = "kind: List\na0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(60))


@pytest.mark.parametrize(
    ("content", "flags", "complaint"),
    [
        (BOMB, (), "aliases expand to more than the limit"),
        ("kind: Pod\nspec: " + "[" * 5000, (), "input.txt:2: nested deeper than the limit"),
        (b"\x1f\x8b\x08" + bytes(20), (), "input.txt: cannot read it"),
        (b"\x28\xb5\x2f\xfd" + bytes(20), (), "unpack it first"),
        (NO_RBD, ("-n", "a", "pod/web"), "nothing about a pod named 'web'"),
        (NO_RBD, ("-n", "a", "deploy/web"), "nothing about a Deployment named 'web'"),
        (NO_RBD, ("-n", "a", "svc/web"), "cannot explain 'svc/web'"),
        (NO_RBD, ("-f", "/absent"), "/absent: cannot read it"),
    ],
    ids=["bomb", "deep", "gzip", "zstd", "no-such-pod", "no-such-workload", "other-kind", "no-file"],
)
def test_bad_input_is_refused_with_its_cause(run, content, flags, complaint):
    status, output = run(content, *flags)
    assert status == 2 and complaint in output


def test_input_beyond_the_limits_is_refused(run, monkeypatch):
    monkeypatch.setattr(reader, "MAX_DOCUMENT", 1000)
    assert "this document is larger than the limit" in run("kind: Pod\n" + "a: b\n" * 300)[1]
    monkeypatch.setattr(lines, "MAX_DOCUMENT", 1000)
    assert "a line is longer than the limit" in run("x" * 2000)[1]
    monkeypatch.setattr(lines, "MAX_INPUT", 1000)
    assert "larger than the limit" in run("x\n" * 2000)[1]


def test_a_long_log_keeps_its_newest_errors_and_says_so(monkeypatch):
    monkeypatch.setattr(collector, "MAX_MESSAGES", 3)
    report = explain("\n".join(failed(f'secret "s{n}" not found') for n in range(10)))
    assert sorted(each.subject for each in report.causes) == ["Secret s7", "Secret s8", "Secret s9"]
    assert report.notes == ["Only the last 3 distinct errors were kept."]


def survives(text):
    try:
        report = explain(text)
    except UsageError:
        return
    assert json.loads(as_json(report)).keys() == {"causes", "notes"}
    wrapped = [cause_block(cause, 80, brief=False) for cause in report.causes]
    assert all(line.isprintable() for text in (as_text(report), *wrapped) for line in text.split("\n"))


LINES = st.sampled_from("\n".join([*INCIDENTS, samples.GLUSTER_VOLUME_DESCRIBED, NO_HELPER]).split("\n"))
CUT_LINES = st.builds(
    lambda line, a, b, text: line[:a] + text + line[b:], LINES, *[st.integers(0, 60)] * 2, st.text()
)
KEYS = (
    "metadata name namespace uid spec status phase volumes containers secret secretName items key csi"
    " driver nfs"
    " persistentVolumeClaim claimName claimRef volumeName nodeName conditions type containerStatuses state"
    " waiting reason message involvedObject projected sources configMap deletionTimestamp finalizers data"
)
VALUES = st.recursive(
    st.sampled_from([None, True, 0, "", "a", "Bound", "Pending", "Ready", "False", NO_RBD]),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS.split()), inner, max_size=8)
    ),
    max_leaves=30,
)
OBJECTS = st.builds(
    lambda kind, parts: json.dumps({"apiVersion": "v1", "kind": kind, **parts}),
    st.sampled_from([*RESOURCES, "List"]),
    st.dictionaries(st.sampled_from(["metadata", "spec", "status", "items", "message"]), VALUES),
)


@settings(max_examples=200)
@given(st.lists(LINES | CUT_LINES | OBJECTS | st.text(), max_size=25))
def test_no_text_crashes_it(pieces):
    survives("\n".join(pieces))
