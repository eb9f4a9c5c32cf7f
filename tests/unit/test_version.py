"""Everything that ships has the program's version. The deb and the rpm take theirs from it when built."""

import re
from pathlib import Path

import yaml

from volready import __version__

ROOT = Path(__file__).parents[2]


def test_the_chart_has_the_programs_version_and_takes_its_image_tag_from_it():
    chart = yaml.safe_load((ROOT / "packaging/chart/Chart.yaml").read_text())
    assert (chart["version"], chart["appVersion"]) == (__version__, __version__)
    assert yaml.safe_load((ROOT / "packaging/chart/values.yaml").read_text())["image"]["tag"] == ""


def test_the_manifest_and_the_docs_name_no_other_version():
    pages = [ROOT / "packaging/volready.yaml", ROOT / "README.md", *(ROOT / "docs").glob("*.md")]
    in_a_name = re.compile(r"(?:volready[:_-]|TAG=v)(\d+\.\d+\.\d+)")
    named = {(page.name, version) for page in pages for version in in_a_name.findall(page.read_text())}
    assert ("volready.yaml", __version__) in named
    assert {(page, version) for page, version in named if version != __version__} == set()
