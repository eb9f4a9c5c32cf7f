"""Renders a Kustomize folder with the user's own kustomize or kubectl."""

from __future__ import annotations

import os
import re
import shutil
import subprocess
from dataclasses import dataclass, field

from volready.agent.common.documents import parse_documents
from volready.agent.common.errors import UnavailableError, UsageError
from volready.agent.common.files import read_text
from volready.agent.common.masking import redact
from volready.agent.common.objects import list_at, text_at, texts_at
from volready.checks.text import shorten

FILE_NAMES = ("kustomization.yaml", "kustomization.yml", "Kustomization")
SECONDS = 120
_REMOTE = r"\w+://|git@|github\.com/"


def kustomization_in(folder: str) -> str:
    """Its path; empty if there is none."""
    paths = (os.path.join(folder, name) for name in FILE_NAMES)
    return next(filter(os.path.isfile, paths), "")


@dataclass
class Parts:
    """What a Kustomization is made of, through all of its bases."""

    folders: set[str] = field(default_factory=set)  # as real paths, without its own
    resources: list[str] = field(default_factory=list)
    patches: list[str] = field(default_factory=list)
    is_component: bool = False  # it only adds to another
    is_remote: bool = False


def parts_of(top: str) -> Parts:
    parts, waiting = Parts(), [top]
    while waiting:
        folder = waiting.pop()
        path = kustomization_in(folder)
        document = next(parse_documents(read_text(path), path), None)
        parts.is_component |= folder == top and text_at(document, "kind") == "Component"
        patches = texts_at(document, "patchesStrategicMerge")
        patches += (text_at(each, "path") for each in list_at(document, "patches"))
        parts.patches += (os.path.join(folder, name) for name in patches if "\0" not in name)
        names = [name for key in ("resources", "bases", "components") for name in texts_at(document, key)]
        for name in names:
            part = os.path.normpath(os.path.join(folder, name))
            if os.path.isfile(part):
                parts.resources.append(part)
            elif not kustomization_in(part):
                parts.is_remote |= bool(re.match(_REMOTE, name))
            elif os.path.realpath(part) not in parts.folders:
                parts.folders.add(os.path.realpath(part))
                waiting.append(part)
    return parts


def render(folder: str) -> str:
    """Plugins and Helm charts stay off, as they would run programs that the folder chooses."""
    if program := shutil.which("kustomize"):
        command = [program, "build"]
    elif program := shutil.which("kubectl"):
        command = [program, "kustomize"]
    else:
        raise UnavailableError(f"{folder}: neither kustomize nor kubectl is on the PATH to render it")
    try:
        done = subprocess.run(
            [*command, os.path.abspath(folder)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=SECONDS,
        )
    except subprocess.TimeoutExpired:
        raise UnavailableError(f"{folder}: it was not rendered within {SECONDS} seconds") from None
    except OSError as error:
        raise UnavailableError(f"{program}: cannot run it: {error.strerror}") from None
    if done.returncode:
        said = " ".join(line for line in done.stderr.splitlines() if not line.startswith("# Warning"))
        name = os.path.basename(program)
        raise UsageError(f"{folder}: {name} cannot render it: {shorten(redact(said), 600)}")
    return done.stdout
