"""Watches the pods of the agents' DaemonSet, in the namespaces that the agents' reports name."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator

from volready.agent.common import log
from volready.agent.common.health import Health
from volready.agent.common.objects import Object, name_of
from volready.agent.conditions.pods import (
    SELECTOR,
    AgentPod,
    AgentPods,
    by_node,
    pod_namespaces,
    read_agent_pod,
)
from volready.agent.kube.client import ApiError, Client
from volready.agent.kube.paths import api_path
from volready.agent.kube.watch import follow


class _NamespaceWatch:
    def __init__(self, client: Client, namespace: str) -> None:
        self._client, self._namespace = client, namespace
        self._pods: dict[str, AgentPod] = {}
        self.is_current = False
        self.stop = threading.Event()

    def run(self) -> None:
        follow(
            self._client,
            api_path("pods", namespace=self._namespace),
            {"labelSelector": SELECTOR},
            on_list=self._on_list,
            on_event=self._on_event,
            on_error=self._on_error,
            stop=self.stop,
        )

    def pods(self) -> list[AgentPod]:
        return list(self._pods.values())

    def _on_list(self, items: Iterator[Object]) -> None:
        self._pods = {name_of(item): read_agent_pod(item) for item in items}
        self.is_current = True
        log.recovered("agent pods")

    def _on_event(self, kind: str, item: Object) -> None:
        if kind == "DELETED":
            self._pods.pop(name_of(item), None)
        else:
            self._pods[name_of(item)] = read_agent_pod(item)

    def _on_error(self, error: ApiError) -> None:
        self.is_current = False
        log.trouble("agent pods", f"cannot watch the agents' pods, so --stale-after alone applies: {error}")


class WatchedAgentPods:
    def __init__(self, client: Client, health: Health) -> None:
        self._client, self._health = client, health
        self._watches: dict[str, _NamespaceWatch] = {}

    def current(self, named: Iterable[str]) -> AgentPods:
        """Also starts and ends the watches. `named` has each report's namespace."""
        namespaces = pod_namespaces(named)
        for namespace in self._watches.keys() - namespaces:
            self._watches.pop(namespace).stop.set()
        for namespace in namespaces - self._watches.keys():
            self._watches[namespace] = _NamespaceWatch(self._client, namespace)
            self._health.start(f"watching the pods in {namespace}", self._watches[namespace].run)
        watches = self._watches.items()
        return AgentPods({namespace: by_node(each.pods()) for namespace, each in watches if each.is_current})
