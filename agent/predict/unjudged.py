"""What could not be judged is part of the answer."""

from __future__ import annotations

from volready.agent.cluster.manifests import Manifests
from volready.agent.cluster.origin import Gap
from volready.agent.cluster.store import Cluster
from volready.agent.faults.case import Case
from volready.agent.faults.problem import merged
from volready.agent.report.forecast import Forecast, Prediction
from volready.checks.model import Status

NO_ANSWER = "The cluster did not answer, so only the manifests were checked."


def add_unrendered(forecast: Forecast, cluster: Cluster, previous: Manifests) -> None:
    """An entry for each template, release or object with variables, in the manifests or the previous ones."""
    by_name = {each.gap.subject: each for each in (*previous.unrendered, *cluster.manifests.unrendered)}
    if by_name and not forecast.predictions:
        forecast.why_unjudged = "Nothing was judged, as the input still has to be rendered."
    for name, each in by_name.items():
        problem = Case(cluster, each.ref).unknown(each.id, each.gap)
        ignored = [problem] if each.id in each.ignored else []
        forecast.predictions.append(Prediction(name, [problem], ignored=ignored, place=each.place))


def add_silent_cluster(forecast: Forecast, cluster: Cluster) -> None:
    """Even a workload without volumes may replace one that had some, or be refused in its namespace."""
    forecast.why_unjudged = NO_ANSWER
    gap = Gap("the cluster", NO_ANSWER, "Try again, or give --offline to judge the manifests alone.")
    for each in forecast.predictions:
        if each.verdict in (Status.PASS, Status.WARN):
            each.problems = merged([*each.problems, Case(cluster, each.ref).unknown("object.not-known", gap)])
