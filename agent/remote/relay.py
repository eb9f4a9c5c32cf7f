"""How `check` and `fix` take their input in a pod, from the `node/NAME` command that started them.

The pod runs `volready --relayed COMMAND FLAGS`. Its standard input is one line of JSON, the `Request`,
and then the user's answers, a line each. The end of the input means that the user has gone.
"""

from __future__ import annotations

import argparse
import json
import os
import queue
import signal
import sys
import threading
from dataclasses import replace
from typing import BinaryIO, NamedTuple

from volready import __version__
from volready.agent.needs import options
from volready.agent.needs.config import Config, SourceGap
from volready.agent.needs.config_data import config_data
from volready.agent.needs.config_file import parse_config
from volready.checks.host.tree import Tree

# Stands around a question. That shares the stream of the script that it is about, to arrive after it.
QUESTION = "\x05"


class Request(NamedTuple):
    config: Config | None  # what was read on the user's machine; None to use the node's own file
    version: str = __version__

    def encode(self) -> bytes:
        data: dict[str, object] = {"version": self.version}
        if self.config:
            data |= {"config": config_data(self.config), "notes": self.config.notes, "gaps": self.config.gaps}
        return f"{json.dumps(data, ensure_ascii=False)}\n".encode(errors="replace")

    @classmethod
    def decode(cls, line: bytes) -> Request:
        data = json.loads(line)
        if "config" not in data:
            return cls(None, data["version"])
        config = parse_config(json.dumps(data["config"], ensure_ascii=False), "the needs that were sent")
        gaps = tuple(SourceGap(*gap) for gap in data["gaps"])
        return cls(replace(config, notes=tuple(data["notes"]), gaps=gaps, is_named=True), data["version"])


def take_input(args: argparse.Namespace) -> None:
    """Gives the command its config, and its way to ask the user."""
    # Not sys.stdin: Python would wait for its lock at exit, while the thread below reads.
    source = os.fdopen(os.dup(sys.stdin.fileno()), "rb")
    request = Request.decode(source.readline())
    if request.version != __version__:
        print(f"volready: note: the pod has volready {__version__}", file=sys.stderr)
    answers: queue.Queue[bytes] = queue.Queue()
    signal.signal(signal.SIGINT, signal.default_int_handler)  # whoever started us may have ignored it
    threading.Thread(target=_listen, args=(source, answers), daemon=True).start()

    def ask(question: str) -> str:
        print(QUESTION + question + QUESTION, end="", flush=True)
        return answers.get().decode().strip()

    args.ask, args.relayed_config = ask, request.config
    if request.config is None and args.config is None:
        node, path = Tree(args.host_root), options.DEFAULT_CONFIG
        args.relayed_config = options.load_optional_config(
            node.locate(path) if node.exists(path) else node.root + path
        )


def _listen(source: BinaryIO, answers: queue.Queue[bytes]) -> None:
    for line in source:
        answers.put(line)
    os.kill(os.getpid(), signal.SIGINT)
