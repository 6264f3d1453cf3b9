"""Extenders are carried over exactly, but the scheduler around them has changed."""

from collections.abc import Iterator, Sequence

from legacy_sched.config.extenders import Extender
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.releases import targets
from legacy_sched.releases.release import Release, Span

_CALLS_IGNORABLE_ONES_LAST = Span(18)
_REFUSES_COMMON_NAME = Span(19)


def judge_extenders(
    extenders: Sequence[Extender], places: Sequence[Place], source: Release | None, target: Release
) -> Iterator[Finding]:
    for number, (extender, place) in enumerate(zip(extenders, places, strict=True)):
        name, data = extender.name or f"extenders[{number}]", {"extender": number}
        yield Finding(
            "kept", Level.KEPT, name, f"the extender {name} is carried over", "", place, data
        )
        if extender.verifies_certificate and not (source and source in _REFUSES_COMMON_NAME):
            message = (
                f"if the certificate of {name} names its host only in the Common Name, every call "
                "now fails: releases up to 1.18 accepted that"
            )
            advice = "Check that it has a subjectAltName for the host, or reissue it with one."
            yield Finding("common-name-refused", Level.WARNING, name, message, advice, place, data)
        returns_nodes = extender.filter_verb and not extender.node_cache_capable
        if returns_nodes and target in targets.SCORES_RETURNED_NODES_AS_EMPTY:
            message = (
                f"{target} scores the nodes this extender returns as if empty, which undoes "
                "packing "
                "and balancing"
            )
            advice = "If it can work from NodeNames, set nodeCacheCapable: true."
            yield Finding(
                "extender-blinds-scores", Level.WARNING, name, message, advice, place, data
            )
    ignorable = [extender.ignorable for extender in extenders]
    if ignorable != sorted(ignorable) and not (source and source in _CALLS_IGNORABLE_ONES_LAST):
        message = "ignorable extenders are now called last, whatever the order in the file"
        advice = "Check any that depend on the order."
        yield Finding("extender-order", Level.WARNING, "extenders", message, advice, places[0])
