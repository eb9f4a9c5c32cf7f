"""Files that a release read or wrote still open whole."""

import codecs
import io
import json

import pytest
import yaml

from tests.unit.released.support import LATER_SAMPLES, SAMPLES, assert_holds, entries, sample
from tests.unit.trees import volready
from volready.agent.needs.config_file import parse_config, parse_published

SAVED_AS = {
    "plain": str.encode,
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16-le-crlf": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "fenced": lambda text: f"Try this:\n```yaml\n{text}```\n".encode(),
}
# A file, and what `volready needs --config` made of it.
READ_AS = {
    "config.yaml": "config-as-read.yaml",
    "config-as-read.yaml": "config-as-read.yaml",
    "needs.yaml": "needs.yaml",
    "needs.json": "needs.yaml",
}


def needs(*arguments):
    status, out, err = volready("needs", "-o", "json", "--config", "/dev/null", *arguments)
    assert status == 0, err
    return json.loads(out)


def assert_same(config, promised):
    assert entries(config) == entries(promised)
    assert_holds(config, {key: value for key, value in promised.items() if key not in ("require", "servers")})


@pytest.mark.parametrize("form", SAVED_AS)
@pytest.mark.parametrize("name", READ_AS)
def test_a_config_gives_the_same_needs(tmp_path, name, form):
    (tmp_path / name).write_bytes(SAVED_AS[form]((SAMPLES / name).read_text("utf-8")))
    assert_same(needs("--config", tmp_path / name), sample(READ_AS[name]))


def test_the_config_map_opens_as_a_config(tmp_path):
    text = sample("configmap.yaml")["data"]["config.yaml"]
    (tmp_path / "config").write_text(text)
    assert_same(needs("--config", tmp_path / "config"), yaml.safe_load(text))


@pytest.mark.parametrize("text", ["", "# nothing yet\n", "{}\n", "version: 1\nrequire:\n"])
def test_an_empty_config(tmp_path, text):
    (tmp_path / "config").write_text(text)
    assert entries(needs("--config", tmp_path / "config")) == set()


@pytest.mark.parametrize("text", ["no-such-key: 1\n", "version: 999\n", "require: nfs\nrequire: rbd\n"])
def test_a_mistake_is_refused(tmp_path, text):
    (tmp_path / "config").write_text(text)
    assert volready("needs", "--config", tmp_path / "config")[0] == 2


@pytest.mark.parametrize("source", ["file", "folder", "stdin"])
def test_manifests_give_the_same_needs(tmp_path, monkeypatch, source):
    data = (SAMPLES / "objects.yaml").read_bytes()
    (tmp_path / "objects.yml").write_bytes(data)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(data)))
    found = needs("-f", {"file": tmp_path / "objects.yml", "folder": tmp_path, "stdin": "-"}[source])
    assert entries(found) >= entries(sample("needs.json"))
    assert_holds(found, {"version": 1, "require": list, "servers": list})


def later_sample(name):
    return yaml.safe_load((LATER_SAMPLES / name).read_text())


@pytest.mark.parametrize(
    ("flag", "name", "read_as"),
    [
        ("--config", "config.yaml", "config-as-read.yaml"),
        ("--config", "config-as-read.yaml", "config-as-read.yaml"),
        ("--config", "agent-needs.yaml", "config-as-read.yaml"),
        ("--config", "needs.yaml", "needs.yaml"),
        ("-f", "objects.yaml", "needs.yaml"),
    ],
)
def test_the_files_of_ea13c68_open_whole(flag, name, read_as):
    assert_holds(needs(flag, LATER_SAMPLES / name), later_sample(read_as))


def test_the_config_map_of_ea13c68_opens_whole(tmp_path):
    text = later_sample("configmap.yaml")["data"]["config.yaml"]
    assert "for-older-agents" in text
    (tmp_path / "config").write_text(text)
    assert_holds(needs("--config", tmp_path / "config"), yaml.safe_load(text))
    assert parse_published(text, "ConfigMap") == parse_config(text, "ConfigMap")  # as an agent reads it
