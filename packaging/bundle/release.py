"""The parts of a release that name the place where it is published. packaging/release.mk runs them."""

from __future__ import annotations

import argparse
import hashlib
import re
import shutil
import sys
from pathlib import Path

import yaml
from tools import PACKAGING, PROCESSORS, BuildError

CHART = PACKAGING / "chart"
REGISTRY = r"[a-z0-9.-]+(:\d+)?(/[a-z0-9]+([._-]+[a-z0-9]+)*)*"


def check(args: argparse.Namespace) -> None:
    chart = yaml.safe_load((CHART / "Chart.yaml").read_text())
    (program,) = re.findall(r'__version__ = "(.*)"', (PACKAGING / "src/volready/__init__.py").read_text())
    versions = {
        "packaging/src/volready/__init__.py": program,
        "the version in Chart.yaml": chart["version"],
        "the appVersion in Chart.yaml": chart["appVersion"],
    }
    # pip, Helm, dpkg and rpm each spell a pre-release differently.
    if not re.fullmatch(r"v\d+\.\d+\.\d+", args.tag):
        raise BuildError(f"TAG must look like v1.2.3, not {args.tag!r}")
    for place, version in versions.items():
        if args.tag != f"v{version}":
            raise BuildError(f"TAG is {args.tag}, but {place} says {version}")
    if not re.fullmatch(REGISTRY, args.registry):
        raise BuildError(f"REGISTRY must be HOST or HOST/PATH in lower case, not {args.registry!r}")
    if not re.fullmatch(r"https://\S+", args.downloads):
        raise BuildError(f"DOWNLOADS must be the https URL of the release's files, not {args.downloads!r}")


def chart(args: argparse.Namespace) -> None:
    """Copy the chart, with defaults that name the published image. Its comments stay."""
    shutil.rmtree(args.out, ignore_errors=True)
    values = shutil.copytree(CHART, args.out) / "values.yaml"
    architectures = ", ".join(each.kubernetes for each in PROCESSORS.values())
    text = values.read_text()
    for key, value in {"repository": args.repository, "architectures": f"[{architectures}]"}.items():
        text, count = re.subn(rf"(?m)^  {key}: .*", f"  {key}: {value}", text)
        if count != 1:
            raise BuildError(f"{CHART}/values.yaml must have one line for image.{key}")
    values.write_text(text)


def krew(args: argparse.Namespace) -> None:
    platforms = []
    for machine, processor in PROCESSORS.items():
        archive = args.dist / f"kubectl-volready-{args.tag[1:]}-linux-{machine}.tar.gz"
        platforms.append(
            {
                "selector": {"matchLabels": {"os": "linux", "arch": processor.kubernetes}},
                "uri": f"{args.downloads.rstrip('/')}/{archive.name}",
                "sha256": hashlib.sha256(archive.read_bytes()).hexdigest(),
                "bin": "bin/volready",
            }
        )
    plugin = {
        "apiVersion": "krew.googlecontainertools.github.com/v1alpha2",
        "kind": "Plugin",
        "metadata": {"name": "volready"},
        "spec": {
            "version": args.tag,
            "shortDescription": "Explain why a volume does not mount",
            "description": "Says why a pod is stuck on a volume, and which nodes can mount which volumes.",
            "platforms": platforms,
        },
    }
    (args.dist / "krew-volready.yaml").write_text(yaml.safe_dump(plugin, sort_keys=False))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    commands = parser.add_subparsers(required=True)
    for step, names in {
        check: ("tag", "registry", "downloads"),
        chart: ("repository", "out"),
        krew: ("tag", "downloads", "dist"),
    }.items():
        command = commands.add_parser(step.__name__)
        command.set_defaults(step=step)
        for name in names:
            command.add_argument(name, type=Path if name in ("out", "dist") else str)
    args = parser.parse_args()
    args.step(args)


if __name__ == "__main__":
    try:
        main()
    except (BuildError, OSError) as error:
        sys.exit(f"cannot release: {error}")
