"""What one call gives, another takes: a scheduler stands for the inputs that would make it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Unpack

from attrs import evolve

from legacy_sched.config.modern import KIND
from legacy_sched.config.v1alpha1 import API_VERSION, OldConfiguration
from legacy_sched.discovery.config_source import ConfigSource
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.selection import Inputs, ReadOptions, as_list, discover
from legacy_sched.documents.document import Document
from legacy_sched.documents.structure import unstructure
from legacy_sched.policy.algorithm import Algorithm
from legacy_sched.policy.feature_gates import DEFAULTS
from legacy_sched.policy.options import Options
from legacy_sched.releases.gates import as_flag_value
from legacy_sched.releases.policies import DEFAULT_PROVIDER
from legacy_sched.releases.release import Release
from legacy_sched.translation.result import Translation

if TYPE_CHECKING:
    from legacy_sched.scheduling.scheduler import Scheduler


def scheduler_in(given: Inputs, **reading: Unpack[ReadOptions]) -> FoundScheduler:
    return evolve(discover(as_inputs(given), **reading), made_for=target_in(given))


def target_in(given: Inputs) -> Release | None:
    """The release that a Translation among the inputs was made for."""
    items = given if isinstance(given, Sequence) and not isinstance(given, str) else [given]
    targets = (item.target for item in items if isinstance(item, Translation))
    return Release.find(next(targets, ""))


def as_inputs(given: Inputs) -> list[Any]:
    """A scheduler is known by its shape, as importing its class would make translate wait."""
    return [_found(item) if hasattr(item, "spec") else item for item in as_list(given)]


def _found(scheduler: "Scheduler") -> FoundScheduler:
    spec = scheduler.spec
    if isinstance(scheduler.inputs, FoundScheduler):
        found = scheduler.inputs
    elif isinstance(scheduler.inputs, Document):
        found = FoundScheduler(spec.names[0], config=ConfigSource(scheduler.inputs))
    elif isinstance(scheduler.inputs, tuple):
        found = _of_factory(spec.names[0], *scheduler.inputs)
    else:
        found = FoundScheduler(spec.names[0], provider=DEFAULT_PROVIDER)
    return evolve(found, source=spec.release, is_source_given=True)


def _of_factory(name: str, algorithm: Algorithm, settings: OldConfiguration) -> FoundScheduler:
    config = unstructure(settings) | {"apiVersion": API_VERSION, "kind": KIND}
    changed = {gate: on for gate, on in algorithm.feature_gates.items() if on != DEFAULTS.get(gate)}
    return FoundScheduler(
        name,
        policy=ConfigSource(Document({})),
        config=ConfigSource(Document(config)),
        launch=Launch(Options({"feature-gates": as_flag_value(changed)} if changed else {})),
        algorithm=algorithm,
    )
