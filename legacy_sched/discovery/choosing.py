"""Labels the schedulers found in the inputs, and picks the one that the user means."""

import shlex
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress

from attrs import evolve

from legacy_sched.discovery.config_source import scheduler_names
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.settings import algorithm_of, settings_of
from legacy_sched.discovery.templates import is_masked, unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, Place, error_finding
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.objects.base import DEFAULT_SCHEDULER

_MOST_ERRORS, _MOST_CHOICES = 5, 12


def labelled(found: list[FoundScheduler]) -> list[FoundScheduler]:
    """Label each scheduler with its first alias that is unique and not a template placeholder."""
    aliases = [list(dict.fromkeys(filter(None, _aliases(one)))) for one in found]
    uses = Counter(alias for own in aliases for alias in own)
    result = []
    for number, (one, own) in enumerate(zip(found, aliases, strict=True), 1):
        label = next((a for a in own if uses[a] == 1 and not is_masked(a)), f"#{number}")
        result.append(evolve(one, label=label, aliases=tuple(map(unmask, own))))
    return result


def choose(candidates: list[FoundScheduler], select: str | None) -> FoundScheduler:
    if select is not None:
        candidates = _named(select, candidates)
    if len(candidates) == 1:
        return candidates[0]
    incidental = [one for one in candidates if one.is_incidental]
    if 0 < len(incidental) < len(candidates):
        with suppress(InputError):
            found = choose([one for one in candidates if not one.is_incidental], None)
            return evolve(found, findings=(*found.findings, *map(_unused_settings, incidental)))
    running = [one for one in candidates if not one.is_unreferenced]
    if len(running) == 1 and (running[0].policy or _is_migrated(running[0])):
        unused = (_unused(one) for one in candidates if one.is_unreferenced)
        return evolve(running[0], findings=(*running[0].findings, *unused))
    errors = list(dict.fromkeys(error for one in candidates for error in one.errors))
    raise InputError(*errors[:_MOST_ERRORS], _several(candidates))


def _is_migrated(found: FoundScheduler) -> bool:
    """A migration leaves the Policy beside the new configuration, as the way back."""
    return bool(found.config and found.launch.owner.value and not found.errors)


def _aliases(found: FoundScheduler) -> Iterator[str | None]:
    launch, sources = found.launch, [source for source in (found.config, found.policy) if source]
    names = scheduler_names(found.config) if found.config else []
    if not found.config and "scheduler-name" in launch.options.flags:
        names = [launch.options.flags["scheduler-name"]]
    yield from names
    yield launch.name
    yield launch.namespace and f"{launch.namespace}/{launch.name}"
    for source in sources:
        yield from (source.config_map, source.file_name, source.file)
    yield launch.installer.name if launch.installer else None
    yield from (f"{source.config_map}/{source.key}" for source in sources if source.key)
    for place in (
        launch.options.place or Place(),
        *(source.document.place() for source in sources),
    ):
        yield from (place.file, place.location)
    if not names:
        yield DEFAULT_SCHEDULER


def _named(name: str, candidates: list[FoundScheduler]) -> list[FoundScheduler]:
    by_label = [one for one in candidates if one.label == name]
    if chosen := by_label or [one for one in candidates if name in one.aliases]:
        return chosen
    labels = [one.label for one in candidates]
    cause = f'no scheduler in the inputs is called "{name}"'
    next_step = f"{did_you_mean(name, labels)}The inputs hold {listing(labels, _MOST_CHOICES)}."
    raise InputError(error_finding(Code.UNKNOWN_SCHEDULER, Place(), cause, next_step, name))


def _unused(unreferenced: FoundScheduler) -> Finding:
    assert unreferenced.policy is not None
    cause = f"nothing refers to the Policy in {unreferenced.policy}, so it was not in force"
    advice = f"To use it instead, add --select {shlex.quote(unreferenced.label)}"
    place = unreferenced.policy.document.place()
    return Finding(Code.UNUSED_POLICY, Level.WARNING, unreferenced.label, cause, advice, place)


def _unused_settings(incidental: FoundScheduler) -> Finding:
    launch = incidental.launch
    assert launch.installer is not None
    cause = f"these {launch.installer.name} settings name none of the other inputs, so are left out"
    advice = f"To use them instead, add --select {shlex.quote(incidental.label)}"
    place = launch.options.place or Place()
    return Finding(Code.UNUSED_SETTINGS, Level.WARNING, incidental.label, cause, advice, place)


def _several(candidates: list[FoundScheduler]) -> Finding:
    """The error that lists the schedulers: usable ones first, and among them unmigrated ones."""
    usable = set(filter(_is_usable, candidates))
    ranked = sorted(candidates, key=lambda one: (one not in usable, not one.is_legacy))
    described = listing((_describe(one, one in usable) for one in ranked), _MOST_CHOICES)
    cause = f"the inputs hold {len(ranked)} schedulers: {described}"
    pick = "Pick one" if usable else "Fix one and pick it"
    next_step = f"{pick}, as in --select {shlex.quote(ranked[0].label)}"
    several = error_finding(Code.SEVERAL_SCHEDULERS, Place(), cause, next_step, "inputs")
    return evolve(several, data={"choices": [one.label for one in ranked]})


def _is_usable(found: FoundScheduler) -> bool:
    if found.errors:
        return False
    try:
        algorithm_of(found, settings_of(found), skip_unknown=False)
    except InputError:
        return False
    return True


def _describe(found: FoundScheduler, is_usable: bool) -> str:
    what = "a configuration" if found.config else "flags"
    what = "a Policy" if found.policy else found.provider or what
    return f"{found.label} ({what}{'' if is_usable else ', not usable yet'})"
