"""Read what a scheduler decided from its log and from its writes to the API server.

nodes       {NAME: {"fits", "weighted", "total"}}. `weighted` is each plugin's score times its
            weight, and null before 1.19, which log totals only. Both are null on a node that was
            not scored, as when only one node fits.
best        The nodes with the top total, or the only one that fits.
message     When nothing fits, the FailedScheduling text up to its remarks on preemption.
event       The whole FailedScheduling text, if there was one.
error       Any other failure, a crash included.
held        "NoProfile", "SchedulingGated" or "Terminating" if the pod was never tried.
preemption  {"nodes": [NAME], "victims": {NAME: ["NS/POD"]}}, for the one node that was picked.
"""

from __future__ import annotations

import re
from collections.abc import Iterable

from tests.real.harness.objects import Object
from tests.real.harness.stub_server import StubServer

LOG_FLAG = "--vmodule=generic_scheduler=10,schedule_one=10,scheduler=3"
# What the scheduler then logs, in its older and its newer style.
TOTAL = re.compile(r'Host (\S+) => Score (-?\d+)|final score for pod".* node="(.+?)" score=(-?\d+)')
SCORE_LIST = re.compile(r"Plugin (\S+) scores on \S+ => \[(.*)\]")
SCORE = re.compile(r'Plugin scored node for pod".* plugin="(.+?)" node="(.+?)" score=(-?\d+)')
NOTHING_FITS = re.compile(r"(0/\d+ nodes are available.*?\.)( .*)?", re.DOTALL)


def no_answer() -> Object:
    nothing = dict.fromkeys(("message", "event", "error", "held", "preemption"))
    return {"nodes": {}, "best": [], **nothing}


def read_answer(
    pod: str, nodes: Iterable[str], server: StubServer, log: str, *, logs_plugins: bool
) -> Object:
    answer, fitting, victims, nominated = no_answer(), [], set(), None
    for action, key, body in list(server.writes):
        if action == "delete":
            victims.add(key)
        elif key == pod and action == "filter":
            fitting = body["nodenames"]
        elif key == pod and action == "status":
            nominated = body["status"].get("nominatedNodeName") or nominated
            for condition in body["status"].get("conditions") or []:
                if condition["type"] == "PodScheduled":
                    answer["event"] = condition.get("message") or answer["event"]
    if refusal := NOTHING_FITS.fullmatch(answer["event"] or ""):
        answer["message"] = refusal[1]
    else:
        answer["error"] = answer["event"]

    weighted, totals = _scores(log)
    for name in nodes if fitting or refusal else ():
        answer["nodes"][name] = {
            "fits": name in fitting,
            "weighted": weighted.get(name, {}) if logs_plugins and name in totals else None,
            "total": totals.get(name),
        }
    if totals or len(fitting) == 1:
        top = max(totals.values(), default=None)
        answer["best"] = sorted(name for name in fitting if totals.get(name) == top)
    if victims:
        node = nominated or server.pods[min(victims)]["spec"]["nodeName"]
        answer["preemption"] = {"nodes": [node], "victims": {node: sorted(victims)}}
    return answer


def _scores(log: str) -> tuple[dict[str, dict[str, int]], dict[str, int]]:
    """Each node's weighted scores, and its total."""
    rows = SCORE.findall(log)
    for plugin, pairs in SCORE_LIST.findall(log):
        rows += [(plugin, *pair) for pair in re.findall(r"\{(\S+) (-?\d+)\}", pairs)]
    weighted: dict[str, dict[str, int]] = {}
    for plugin, node, score in sorted(rows):
        weighted.setdefault(node, {})[plugin] = int(score)
    return weighted, {a or c: int(b or d) for a, b, c, d in TOTAL.findall(log)}
