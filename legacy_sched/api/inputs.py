"""What one call gives, another takes: a scheduler stands for the inputs that would make it."""

from typing import TYPE_CHECKING, Any

from attrs import evolve

from legacy_sched.config.modern import KIND
from legacy_sched.config.v1alpha1 import API_VERSION, OldConfiguration
from legacy_sched.discovery.config_source import ConfigSource
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.selection import Inputs, as_list
from legacy_sched.documents.document import Document
from legacy_sched.documents.structure import unstructure
from legacy_sched.policy.algorithm import Algorithm
from legacy_sched.policy.feature_gates import DEFAULTS
from legacy_sched.policy.options import Options
from legacy_sched.releases.gates import as_flag_value
from legacy_sched.releases.policies import DEFAULT_PROVIDER

if TYPE_CHECKING:
    from legacy_sched.scheduling.scheduler import Scheduler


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
