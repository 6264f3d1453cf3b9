"""One profile's plugins, made and run at their extension points."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import TypeVar

from attrs import evolve

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Scores
from legacy_sched.cluster.views import NodeView
from legacy_sched.documents.errors import RuleError, SchedulingError
from legacy_sched.framework.adapter import adapt
from legacy_sched.framework.plugin import Plugin, PodRejected
from legacy_sched.framework.plugins import BUILT_IN
from legacy_sched.objects.base import Object
from legacy_sched.objects.pods import Pod
from legacy_sched.profiles.assembly import Profile
from legacy_sched.profiles.lint import lacks_earlier_step
from legacy_sched.profiles.user_plugins import user_plugins
from legacy_sched.releases.release import MODERN_MODEL
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.filtering import Filtering, Nominated, Prepared, Rejection, Step
from legacy_sched.scheduling.scheduler import Binding

T = TypeVar("T")
LONGEST_PERMIT_WAIT = 15 * 60.0


class Framework:
    def __init__(
        self, profile: Profile, cluster: Cluster, left_to_extenders: frozenset[str]
    ) -> None:
        self.profile, self.cluster = profile, cluster
        args = dict(profile.args)
        if left_to_extenders:  # these replace the profile's own list
            fit = args["NodeResourcesFit"]
            args["NodeResourcesFit"] = evolve(fit, ignored_resources=tuple(left_to_extenders))
        makers: dict[str, Callable[..., Plugin]] = {**BUILT_IN}
        makers |= {name: partial(adapt, found) for name, found in user_plugins.items()}
        names = dict.fromkeys(name for names in profile.points.values() for name in names)
        made = {name: makers[name](args.get(name), cluster) for name in names if name in makers}
        self.at = {
            point: [(name, made[name]) for name in names if name in made]
            for point, names in profile.points.items()
        }
        self._broken = {
            (name, point): f"{name} runs at {point} without its {step}, whose state is not found; "
            f"enable it at {step} too"
            for point in ("filter", "score", "reserve")
            for name in profile.points[point]
            if (step := lacks_earlier_step(profile, name, point, MODERN_MODEL))
        }
        # Calling a method that does nothing costs more than some rules do.
        for point, method in (
            ("preEnqueue", "pre_enqueue"),
            ("preFilter", "pre_filter"),
            ("preScore", "pre_score"),
        ):
            self.at[point] = [
                (name, one)
                for name, one in self.at[point]
                if getattr(type(one), method) is not getattr(Plugin, method)
            ]

    def holds(self, pod: Pod) -> PodRejected | RuleError | None:
        """Why the pod is kept out of the queue, if it is."""
        try:
            for _, plugin in self.at["preEnqueue"]:
                plugin.pre_enqueue(pod)
        except (PodRejected, RuleError) as reason:
            return reason
        return None

    def filter(self, attempt: Attempt, nominated: Nominated) -> Filtering:
        pod, cluster, everywhere = attempt.pod, self.cluster, attempt.nodes.everywhere()
        excluded = []
        for name, plugin in self.at["preFilter"]:
            try:
                if (only := plugin.pre_filter(pod)) is not None:
                    excluded.append(
                        (name, Rejection(f"node(s) didn't satisfy plugin(s) [{name}]", ~only))
                    )
            except PodRejected as refusal:
                attempt.refusal = str(refusal)
                return Filtering(
                    [], cluster, {}, excluded=[(name, Rejection(str(refusal), everywhere))]
                )
        prepared: Prepared = []
        for name, plugin in self.at["filter"]:
            steps: Sequence[Step]
            if self._broken and (error := self._broken.get((name, "filter"))):
                steps = [*plugin.filter_unprepared(pod), Rejection(error, everywhere, error=True)]
            else:
                try:
                    steps = [*plugin.filter(pod)]
                except (
                    PodRejected
                ) as refusal:  # its preFilter is off, so each node gets the refusal
                    steps = [Rejection(str(refusal), everywhere)]
            if steps:
                prepared.append((name, steps))
        return Filtering(prepared, cluster, nominated, excluded=excluded)

    def score(self, pod: Pod, nodes: NodeView) -> dict[str, Scores]:
        if not self.at["score"]:  # then preScore is not run either
            return {}
        skipped = [name for name, plugin in self.at["preScore"] if not plugin.pre_score(pod, nodes)]
        scores: dict[str, Scores] = {}
        for name, plugin in self.at["score"]:
            if self._broken and (error := self._broken.get((name, "score"))):
                raise SchedulingError(error)
            found = None if name in skipped else plugin.score(pod, nodes)
            if found is not None:
                scores[name] = found
            elif not self.profile.runs(name, "preScore"):  # only preScore can skip
                scores[name] = 0
        return scores

    def reserve(self, name: str, plugin: Plugin, pod: Pod, node: str) -> Sequence[Object]:
        if error := self._broken.get((name, "reserve")):
            raise SchedulingError(error)
        # What a built-in plugin reserves is what its filter found.
        if name in BUILT_IN and not self.profile.runs(name, "filter"):
            return ()
        return plugin.reserve(pod, node)


class FrameworkBinding(Binding):
    def __init__(self, framework: Framework, pod: Pod, node: str) -> None:
        super().__init__()
        self._framework, self._pod, self._node = framework, pod, node
        self._waiting_for = framework.at["permit"]

    def reserve(self) -> None:
        for name, plugin in self._framework.at["reserve"]:
            held = self._run(name, "Reserve", partial(self._framework.reserve, name, plugin))
            self.volumes = (*self.volumes, *held)

    def permit(self) -> float | None:
        waits = [(one, self._run(one[0], "Permit", one[1].permit)) for one in self._waiting_for]
        timeouts = {one: wait.timeout_seconds for one, wait in waits if wait}
        self._waiting_for = sorted(timeouts, key=timeouts.__getitem__)
        return min(*timeouts.values(), LONGEST_PERMIT_WAIT) if timeouts else None

    def timed_out(self) -> str:
        self.rejected_by = self._waiting_for[0][0]
        return f"rejected due to timeout after waiting at plugin {self.rejected_by}"

    def bind(self) -> None:
        at = self._framework.at
        for name, plugin in at["preBind"]:
            self._run(name, "PreBind", plugin.pre_bind)
        if at["bind"] and not any(
            self._run(name, "Bind", plugin.bind) for name, plugin in at["bind"]
        ):
            raise SchedulingError("every bind plugin skipped the pod")
        for _, plugin in at["postBind"]:
            with suppress(SchedulingError):  # the pod is bound, whatever happens here
                plugin.post_bind(self._pod, self._node)

    def unreserve(self) -> None:
        for _, plugin in reversed(self._framework.at["reserve"]):
            with suppress(SchedulingError):
                plugin.unreserve(self._pod, self._node)

    def _run(self, name: str, point: str, step: Callable[[Pod, str], T]) -> T:
        try:
            return step(self._pod, self._node)
        except (PodRejected, SchedulingError) as failure:
            # A failed bind is an error, so its pod backs off instead of waiting for an event.
            if isinstance(failure, PodRejected) and point in ("Reserve", "Permit"):
                self.rejected_by = name
            kind = RuleError if isinstance(failure, RuleError) else SchedulingError
            raise kind(f'running {point} plugin "{name}": {failure}') from failure.__cause__
