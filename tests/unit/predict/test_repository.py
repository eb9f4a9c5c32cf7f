"""A repository as it is: Kustomize folders, templates and variables; and where each finding is written."""

import json
import os
import shlex
import socket
from pathlib import Path

import pytest
import yaml

from tests.lab.harness.manifests import manifest
from tests.lab.prediction.objects import (
    claim,
    deployment,
    from_config_map,
    from_secret,
    pod,
    storage_class,
    uses,
)
from tests.unit.predict.clusters import EBS, TWO_NODES
from volready.agent.cli import main

TEMPLATE = "apiVersion: v1\nkind: Service\n{{- if .Values.on }}\nmetadata: {name: a}\n{{- end }}\n"
RELEASE = manifest("HelmRelease", "shop", api="helm.toolkit.fluxcd.io/v2", spec={})
APPLICATION = manifest("Application", "shop", api="argoproj.io/v1alpha1", spec={})
BROKEN = deployment(from_secret(), name="broken")


@pytest.fixture
def write(tmp_path, monkeypatch):
    """Makes files in the current folder. Objects are written as YAML."""
    monkeypatch.chdir(tmp_path)

    def make(files):
        for name, content in files.items():
            text = content if isinstance(content, str) else yaml.safe_dump_all(content)
            Path(name).parent.mkdir(parents=True, exist_ok=True)
            Path(name).write_bytes(text.encode())

    return make


def verdicts(answer):
    return {each["name"]: each["verdict"] for each in answer.workloads}


@pytest.mark.parametrize("release", [RELEASE, APPLICATION], ids=lambda each: each["kind"])
def test_a_release_is_unknown_by_name(predict, release):
    answer = predict([deployment(), release], TWO_NODES)
    assert (answer.status, verdicts(answer)[f"{release['kind']} default/shop"]) == (3, "unknown")
    assert predict([deployment(), release], TWO_NODES, "--allow-unknown").status == 0
    assert predict([release], TWO_NODES, "--allow-unknown").status == 3
    assert predict([pod(from_secret("shop-keys")), release], TWO_NODES).status == 3
    assert predict([pod(from_secret("keys")), release], TWO_NODES).status == 1


def test_a_variable_is_unknown_by_name(predict):
    answer = predict([deployment(uses()), claim("${APP}", size="${SIZE:=hunter2}")], TWO_NODES)
    assert set(verdicts(answer).values()) == {"unknown"}
    assert "${SIZE}" in answer.out and "hunter2" not in answer.out
    assert predict([deployment(from_secret("{{ .Values.name }}"))], TWO_NODES).status == 3
    assert "${FS}" in predict([storage_class(EBS, parameters={"fsType": "${FS}"})], TWO_NODES).out


def test_a_scripts_or_a_provisioners_variable_is_none(predict):
    script = deployment(uses(), command=["sh", "-c", "echo ${HOME}"], env=[{"name": "A", "value": "${B}"}])
    of_class = storage_class(EBS, parameters={"tagSpecification_1": "owner={{ .PVCName }}"})
    assert predict([script, claim(), of_class], TWO_NODES).summary == ["pass"]


def test_one_template_does_not_refuse_the_rest(predict, write):
    chart = {"repo/chart/Chart.yaml": "name: a", "repo/chart/templates/a.yaml": TEMPLATE}
    write({"repo/a.yaml": TEMPLATE, "repo/b.yaml": [BROKEN], "repo/tsconfig.json": "{a: [}", **chart})
    assert verdicts(predict(None, TWO_NODES, "-f", "repo")) == {
        "Deployment default/broken": "fail",
        f"File {Path('repo/a.yaml')}": "unknown",
        f"File {Path('repo/chart/Chart.yaml')}": "unknown",
    }
    assert predict(None, TWO_NODES, "-f", "repo/a.yaml").status == 2
    write({"repo/c.yaml": "kind: Pod\nspec: [\n"})
    answer = predict(None, TWO_NODES, "-f", "repo")
    assert answer.status == 2 and "c.yaml:3" in answer.err


OVERLAYS = {
    "repo/base/kustomization.yaml": [{"resources": ["app.yaml"]}],
    "repo/base/app.yaml": "# the shop\n---\n" + yaml.safe_dump(deployment(from_config_map(key="mode"))),
    "repo/prod/kustomization.yaml": [
        {
            "resources": ["../base"],
            "namePrefix": "prod-",
            "configMapGenerator": [{"name": "settings", "literals": ["mode=a"]}],
        }
    ],
}


@pytest.fixture
def kustomize(write, tmp_path, monkeypatch):
    """Stands in for the program, and gives the folder's `rendered`. tests/lab has the real one."""
    script = '#!/bin/sh\n[ "$1" = build ] && exec /bin/cat "$2/rendered"\n'
    write({"bin/kustomize": script, **OVERLAYS})
    write({"repo/prod/rendered": [deployment(from_secret(), name="prod-app")]})
    os.chmod("bin/kustomize", 0o755)
    monkeypatch.setenv("PATH", str(tmp_path / "bin"))


@pytest.mark.parametrize(
    "flags", ["-k repo/prod", "-f repo/prod", "-f repo/prod/kustomization.yaml", "-f repo"]
)
def test_only_the_overlay_is_rendered_and_findings_point_at_its_sources(predict, kustomize, flags):
    (entry,) = predict(None, TWO_NODES, *flags.split()).workloads
    assert (entry["name"], entry["file"], entry["line"]) == (
        "Deployment default/prod-app",
        "repo/base/app.yaml",
        3,
    )


def test_what_cannot_be_rendered_is_never_fine(predict, kustomize, write):
    write({"repo/dev/kustomization.yaml": [{"resources": ["../base"]}]})
    assert predict(None, TWO_NODES, "-k", "repo/dev").status == 2
    assert predict(None, TWO_NODES, "-k", "repo").status == 2
    assert verdicts(predict(None, TWO_NODES, "-f", "repo"))["File repo/dev/kustomization.yaml"] == "unknown"
    os.unlink("bin/kustomize")
    for flag in ("-k", "-f"):
        answer = predict(None, TWO_NODES, flag, "repo/prod", "--allow-unknown")
        assert answer.status == 3 and "neither kustomize nor kubectl" in answer.out + answer.err


def test_one_overlay_does_not_hide_another(predict, kustomize, write):
    write({"repo/test/kustomization.yaml": [{"resources": ["../base"]}]})
    write({"repo/test/rendered": [deployment(name="prod-app")]})
    assert list(verdicts(predict(None, TWO_NODES, "-f", "repo")).values()) == ["fail", "unknown"]


def test_offline_fetches_no_remote_base(predict, kustomize, write):
    write({"repo/base/kustomization.yaml": [{"resources": ["https://git.example.test/shop"]}]})
    for answer in (
        predict(None, None, "-k", "repo/prod", "--offline"),
        predict(None, TWO_NODES, "-k", "repo/prod"),
    ):
        assert answer.status == 3 and "remote base" in answer.err


def several(count=12):
    return [deployment(from_secret(f"keys-{index}"), name=f"app-{index}") for index in range(count)]


DOCUMENTS = "# one\n\n---\n---\n# two\n" + yaml.safe_dump_all(several()).replace(
    "---\n", "--- # next\n\n# x\n"
)
LIST = {"kind": "List", "note": 'a "{" in \\ text', "items": several()}
FORMS = {
    "documents": DOCUMENTS,
    "crlf-and-bom": "\ufeff" + DOCUMENTS.replace("\n", "\r\n"),
    "fenced": f"Apply this:\n\n```yaml\n{DOCUMENTS}```\n",
    "list": yaml.safe_dump(LIST),
    "list-among-documents": yaml.safe_dump_all([*several()[:3], LIST | {"items": several()[3:]}]),
    "json-list": json.dumps(LIST, indent="\t", sort_keys=True).replace("{\n\t\t\t", "{"),
    "json-lines": "\r\n\r\n".join(json.dumps(each) for each in several()),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_finding_has_the_line_on_which_its_object_starts(predict, write, form):
    write({"my app.yaml": FORMS[form]})
    starts = [number for number, line in enumerate(FORMS[form].split("\n"), 1) if "apps/v1" in line]
    (run,) = json.loads(predict(None, TWO_NODES, "-f", "my app.yaml", output="sarif").out)["runs"]
    places = [each["locations"][0]["physicalLocation"] for each in run["results"]]
    assert [each["region"]["startLine"] for each in places] == starts
    assert {each["artifactLocation"]["uri"] for each in places} == {"my%20app.yaml"}
    for output in ("text", "markdown"):
        assert f"my app.yaml:{starts[7]} " in predict(None, TWO_NODES, "-f", "my app.yaml", output=output).out


def test_a_claims_fault_is_shown_at_the_claim(predict, write):
    write({"repo/app.yaml": [deployment(uses())], "repo/claim.yaml": [claim(size="10GB")]})
    (entry,) = predict(None, TWO_NODES, "-f", "repo").workloads
    assert (Path(entry["file"]).name, Path(entry["causes"][0]["file"]).name) == ("app.yaml", "claim.yaml")


def test_sarif_has_a_rule_a_level_and_a_suppression(predict):
    answer = predict([BROKEN, RELEASE], TWO_NODES, "--ignore=input.not-rendered", output="sarif")
    (run,) = json.loads(answer.out)["runs"]
    results = [(each["ruleId"], each["level"], bool(each["suppressions"])) for each in run["results"]]
    assert results == [("object.missing", "error", False), ("input.not-rendered", "note", True)]
    assert [each["id"] for each in run["tool"]["driver"]["rules"]] == [each[0] for each in results]


def test_a_name_stays_text(predict):
    hostile = [deployment(from_secret("[a](b)"), name="<img src=x> @team")]
    assert "\\\\[a\\\\](b)" in predict(hostile, TWO_NODES, output="sarif").out
    outside_code = "".join(predict(hostile, TWO_NODES, output="markdown").out.split("`")[::2])
    assert not any(each in outside_code for each in ("<img", "@team", "[a]"))


def test_markdown_fits_in_a_comment(predict):
    text = predict(several(200), TWO_NODES, output="markdown").out
    assert (
        text.startswith("# Not ready: 200 would fail") and "more are left out" in text and len(text) < 65_536
    )


def test_a_cluster_that_does_not_answer_passes_nothing(predict, write):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        server = {"server": f"http://127.0.0.1:{closed.getsockname()[1]}"}
        config = {
            "clusters": [{"name": "a", "cluster": server}],
            "contexts": [{"name": "a", "context": {"cluster": "a"}}],
            "current-context": "a",
        }
        write({"config": [config]})
        answer = predict([deployment()], None, "--kubeconfig=config", "--allow-unknown")
    assert (answer.status, answer.summary) == (3, ["unknown Undetermined"])


def test_the_pre_commit_hook_stops_only_what_fails(write):
    (hook,) = yaml.safe_load((Path(__file__).parents[3] / ".pre-commit-hooks.yaml").read_text())
    command = [*shlex.split(hook["entry"])[1:], *hook["args"]]
    write(
        {"app.yaml": [deployment(from_secret())], "mkdocs.yml": "site_name: shop", "release.yaml": [RELEASE]}
    )
    assert main(command) == 0
    write({"claim.yaml": [claim(size="10GB")]})
    assert main(command) == 1
