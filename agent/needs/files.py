"""Moved: import it from common/manifests.py."""

from volready.agent.common.manifests import read_objects

__all__ = ["read_objects"]
