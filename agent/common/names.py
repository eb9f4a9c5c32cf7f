"""The names of what volready writes to the cluster. It is known by them, so no state file is needed."""

from __future__ import annotations

PREFIX = "volready/"
REPORT = f"{PREFIX}report"  # a Node's annotation: its agent's findings, as data
WITHDRAWN = f"{PREFIX}withdrawn"  # a Node's annotation: the families whose label went from true to false
NEEDS_NAMESPACE, NEEDS_NAME, NEEDS_KEY = "volready", "volready-needs", "config.yaml"
