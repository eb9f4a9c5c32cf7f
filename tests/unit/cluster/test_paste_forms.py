"""Fences, and documents that hold other documents in their strings."""

import json
import textwrap

import pytest
import yaml

from tests.unit.cluster.test_saving import causes, cluster
from tests.unit.explain import samples
from volready.agent.cli import main


@pytest.fixture
def explain(tmp_path, capsys):
    def explain(text):
        (given := tmp_path / "given").write_text(text)
        assert main(["explain", "-f", str(given), "-o", "json"]) == 0
        return capsys.readouterr().out

    return explain


@pytest.mark.parametrize("margin", ["   ", "\t", ">    "])
@pytest.mark.parametrize("fence", ["```", "```text", "~~~", "````"])
@pytest.mark.parametrize(
    "text", [samples.failed('secret "tls" not found'), samples.TWO_RBD_VOLUMES], ids=["line", "pod"]
)
def test_a_fence_in_a_list_makes_no_difference(explain, margin, fence, text):
    block = textwrap.indent(f"{fence}\n{text}\n{fence.removesuffix('text')}\n", margin)
    assert causes(explain(f"- What the pod says is this:\n{block}- Any idea?\n")) == causes(explain(text))


LAYOUTS = {
    "indented": lambda listed: json.dumps(listed, indent=2),
    "not indented": lambda listed: json.dumps(listed, indent=0),
    "one line": lambda listed: json.dumps({"note": "x" * 300} | listed),
    "an item a line": lambda listed: json.dumps(listed).replace('{"apiVersion"', '\n {"apiVersion"').lstrip(),
    "an array": lambda listed: json.dumps(listed["items"]),
    "YAML": lambda listed: yaml.safe_dump(listed, width=9999),
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_document_with_a_manifest_in_a_string_is_read_whole(explain, layout):
    listed = {"apiVersion": "v1", "kind": "List", "items": cluster()}
    expected = explain(json.dumps(listed))
    for item in listed["items"]:
        item["metadata"]["annotations"]["source"] = "kind: Pod\nmetadata:\n\tname: other\n"
    assert explain(LAYOUTS[layout](listed)) == expected


def test_a_description_in_a_string_of_other_json_is_still_read(explain):
    result = json.dumps({"changed": False, "stdout": samples.TWO_RBD_VOLUMES.partition("\n")[2]}, indent=4)
    assert causes(explain(result)) == causes(explain(samples.TWO_RBD_VOLUMES))


def test_an_error_goes_on_in_the_answer_of_an_api():
    said = "Only Disk CachingType 'None' is supported for disk with size greater than 4095 GB."
    head = "failed to resize disk d1: rpc error: code = Internal desc = RESPONSE 400"
    answer = f"  {{\n    'error': {{\n      'message': '{said}'\n    }}\n  }}"
    assert samples.explain(f"{head}\n{answer}").causes[0].id == "azure.too-large-for-caching"


def test_a_table_of_volumes_shows_in_which_namespace_a_claim_is():
    text = """\
NAME   CAPACITY   ACCESS MODES   RECLAIM POLICY   STATUS      CLAIM        STORAGECLASS   AGE
spare  1Gi        RWO            Retain           Available                slow           4d
disk   1Gi        RWO            Retain           Bound       attic/data   slow           4d

shop  1m  Warning  FailedScheduling  pod/web  0/2 nodes are available: persistentvolumeclaim "data" not found.
"""
    [cause] = samples.explain(text).causes
    assert cause.subject == "PersistentVolumeClaim shop/data"
    assert "attic" in " ".join([*cause.evidence, cause.fix])


def test_events_below_a_command_are_those_of_what_it_describes():
    row = f"  Warning  FailedMount  2m  kubelet  {samples.failed(samples.NO_RBD)}"
    assert samples.explain(f"$ kubectl describe pod db-0 -n shop | tail -1\n{row}").causes[0].pods == (
        "shop/db-0",
    )
    assert not samples.explain(f"$ kubectl describe pod db-0 db-1 | tail -1\n{row}").causes[0].pods
