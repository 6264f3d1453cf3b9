"""From the inputs and the user's options to the one scheduler that is meant."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, Protocol, TypedDict, Unpack

from attrs import evolve

from legacy_sched.config.modern import Configuration
from legacy_sched.config.policy import Policy
from legacy_sched.discovery.choosing import choose
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.inventory import Inventory, take_inventory
from legacy_sched.discovery.linking import link
from legacy_sched.discovery.shell import main_command
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError, PolicyError
from legacy_sched.documents.findings import Finding, Level, Place, error_finding
from legacy_sched.documents.foreign import ClientObject, as_mapping
from legacy_sched.documents.sources import FilePath
from legacy_sched.policy.options import Options
from legacy_sched.policy.registry import Registry
from legacy_sched.releases.doubts import doubts_about_target
from legacy_sched.releases.gates import GateSetting, as_flag_value, parse_gates
from legacy_sched.releases.release import LAST_WITH_POLICY, Release


class OwnResult(Protocol):
    """A Translation or a scheduler, each of which stands for the inputs that would make it."""

    @property
    def findings(self) -> tuple[Finding, ...]: ...


# A string or a path names a file or a directory, and `-` standard input.
Input = (
    FilePath
    | Mapping[str, Any]
    | Policy
    | Configuration
    | FoundScheduler
    | ClientObject
    | OwnResult
)
Inputs = Input | Iterable[Input] | None

# A space before a flag, or after its name, shows that one word is a whole command line in quotes.
_SEVERAL_WORDS = re.compile(r"\s--?[a-z]|^-[^=]*\s")


class ReadOptions(TypedDict, total=False):
    """The keyword arguments of every API function that takes inputs. They mirror the flags."""

    source: str | None
    feature_gates: GateSetting
    scheduler_name: str | None
    algorithm_provider: str | None
    flags: str | Sequence[str] | None
    select: str | None
    skip_unknown: bool
    # In place of the global one.
    registry: Registry | None


def find_schedulers(inputs: Inputs) -> list[FoundScheduler]:
    """Every scheduler in the inputs. One whose Policy is missing raises an error only when used."""
    return link(take_inventory(as_list(inputs)), Options())


def as_list(given: object) -> list[Any]:
    """One thing, several or None, as a list."""
    given = as_mapping(given)
    if isinstance(given, Iterable) and not isinstance(given, str | bytes | Mapping):
        return [as_mapping(item) for item in given]
    return [] if given is None else [given]


def discover(
    inputs: Inputs, inventory: Inventory | None = None, **given: Unpack[ReadOptions]
) -> FoundScheduler:
    """Raises InputError unless the inputs describe exactly one scheduler that can be used."""
    if unexpected := given.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unexpected)!r}")
    source = None if (text := given.get("source")) is None else Release.parse(text, "source")
    typed, items = _typed_flags(given.get("flags") or ()), as_list(inputs)
    if provider := given.get("algorithm_provider"):
        typed = Options({**typed.flags, "algorithm-provider": provider})
    if items and all(isinstance(item, FoundScheduler) for item in items):
        candidates, inventory = [_with_flags(item, typed.flags) for item in items], Inventory()
    else:
        inventory = inventory or take_inventory(items)
        _add_typed_files(inventory, typed)
        candidates = link(inventory, typed)
    if not candidates:
        not_read = [evolve(one, level=Level.ERROR) for one in inventory.not_read()]
        raise InputError(*(not_read or inventory.lookalikes or [_nothing_found(inventory)]))
    found = choose(candidates, given.get("select"))
    if found.errors:
        raise (PolicyError if found.policy else InputError)(*found.errors)
    found = _with_provider(_with_gates(found, given.get("feature_gates")), provider)
    found = evolve(found, registry=given.get("registry") or found.registry)
    name = given.get("scheduler_name") or found.name
    if source is None:
        return evolve(found, name=name)
    if found.is_legacy and source > LAST_WITH_POLICY:
        cause = f"{source} never ran a Policy: the last release to read one was {LAST_WITH_POLICY}"
        next_step = "Give the release that the old scheduler ran, and the new one as the target."
        raise InputError(error_finding(Code.BAD_RELEASE, Place(), cause, next_step, "source"))
    unknown = (one for one in doubts_about_target(source) if one.code == Code.TARGET_UNKNOWN)
    findings = (*found.findings, *unknown)
    return evolve(found, name=name, findings=findings, source=source, is_source_given=True)


def _typed_flags(flags: str | Sequence[str]) -> Options:
    if isinstance(flags, str):
        return Options.from_flags(flags)
    parts = (main_command(word) if _SEVERAL_WORDS.search(word) else [word] for word in flags)
    return Options.from_flags(word for part in parts for word in part)


def _with_flags(found: FoundScheduler, flags: Mapping[str, str]) -> FoundScheduler:
    name = None if found.config else flags.get("scheduler-name")
    return evolve(found, name=name or found.name, launch=found.launch.with_flags(flags))


def _with_gates(found: FoundScheduler, given: GateSetting) -> FoundScheduler:
    if not (gates := parse_gates(given)):
        return found
    both = found.launch.options.feature_gates | gates
    return _with_flags(found, {"feature-gates": as_flag_value(both)})


def _with_provider(found: FoundScheduler, provider: str | None) -> FoundScheduler:
    if not provider:
        return found
    if found.provider:
        return evolve(found, provider=provider)
    flag = "--algorithm-provider"
    cause = f"{flag} has no effect, as {found.policy or found.config} overrides it"
    ignored = Finding(Code.FLAG_IGNORED, Level.WARNING, flag, cause, "Give one of the two.")
    return evolve(found, findings=(*found.findings, ignored))


def _add_typed_files(inventory: Inventory, typed: Options) -> None:
    """Read a file named in the user's own flags, if no input is of that kind.

    Unlike a path in a manifest, this one was given by the user, so it may be opened.
    """
    for flag, sources in ("config", inventory.configs), ("policy-config-file", inventory.policies):
        if not sources and os.path.isfile(typed.flags.get(flag, "")):
            inventory.add(typed.flags[flag])
    inventory.read_installers()


def _nothing_found(inventory: Inventory) -> Finding:
    place = Place(inventory.sources[0].file) if len(inventory.sources) == 1 else Place()
    cause = (
        "the inputs hold no Policy, no KubeSchedulerConfiguration and no kube-scheduler container"
    )
    next_step = "Give the scheduler's files, or --algorithm-provider if it ran on the defaults."
    return error_finding(Code.NOTHING_FOUND, place, cause, next_step)
