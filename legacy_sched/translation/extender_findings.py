"""Findings about extenders. Their settings carry over exactly, but newer schedulers differ."""

from collections.abc import Iterator, Sequence

from legacy_sched.config.extenders import Extender
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.releases import targets
from legacy_sched.releases.release import Release


def judge_extenders(
    extenders: Sequence[Extender], places: Sequence[Place], source: Release | None, target: Release
) -> Iterator[Finding]:
    for number, (extender, place) in enumerate(zip(extenders, places, strict=True)):
        name, data = extender.name or f"extenders[{number}]", {"extender": number}
        yield Finding(
            Code.KEPT, Level.KEPT, name, f"the extender {name} is carried over", "", place, data
        )
        if extender.verifies_certificate and not (source and source in targets.REFUSES_COMMON_NAME):
            message = (
                f"if the certificate of {name} names its host only in the Common Name, every call "
                "now fails: releases up to 1.18 accepted that"
            )
            advice = "Check that it has a subjectAltName for the host, or reissue it with one."
            yield Finding(
                Code.COMMON_NAME_REFUSED, Level.WARNING, name, message, advice, place, data
            )
        returns_nodes = extender.filter_verb and not extender.node_cache_capable
        if returns_nodes and target in targets.SCORES_RETURNED_NODES_AS_EMPTY:
            message = (
                f"{target} scores the nodes this extender returns as if empty, which breaks "
                "packing and balancing"
            )
            advice = "If it can work from NodeNames, set nodeCacheCapable: true."
            yield Finding(
                Code.EXTENDER_BLINDS_SCORES, Level.WARNING, name, message, advice, place, data
            )
    ignorable = [extender.ignorable for extender in extenders]
    if ignorable != sorted(ignorable) and not (
        source and source in targets.IGNORABLE_EXTENDERS_LAST
    ):
        message = "ignorable extenders are now called last, whatever the order in the file"
        advice = "Check any extenders that depend on the order."
        yield Finding(Code.EXTENDER_ORDER, Level.WARNING, "extenders", message, advice, places[0])
