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
