"""Findings about extenders. Their settings carry over exactly, but newer schedulers differ."""

from collections.abc import Iterator, Sequence

from legacy_sched.config.extenders import Extender
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.release import OLDEST_MODELLED, Release


def judge_extenders(
    extenders: Sequence[Extender], places: Sequence[Place], source: Release | None, target: Release
) -> Iterator[Finding]:
    was, now = behaviour_of(source or OLDEST_MODELLED), behaviour_of(target)
    for number, (extender, place) in enumerate(zip(extenders, places, strict=True)):
        name, data = extender.name or f"extenders[{number}]", {"extender": number}
        yield Finding(
            Code.KEPT, Level.KEPT, name, f"the extender {name} is carried over", "", place, data
        )
        if extender.verifies_certificate and was.trusts_common_name:
            message = (
                f"if the certificate of {name} names its host only in the Common Name, every call "
                "now fails: releases up to 1.18 accepted that"
            )
            advice = "Check that it has a subjectAltName for the host, or reissue it with one."
            yield Finding(
                Code.COMMON_NAME_REFUSED, Level.WARNING, name, message, advice, place, data
            )
        returns_nodes = extender.filter_verb and not extender.node_cache_capable
        if returns_nodes and now.scores_returned_nodes_as_empty:
            message = (
                f"{target} scores the nodes this extender returns as if empty, which breaks "
                "packing and balancing"
            )
            advice = "If it can work from NodeNames, set nodeCacheCapable: true."
            yield Finding(
                Code.EXTENDER_BLINDS_SCORES, Level.WARNING, name, message, advice, place, data
            )
    ignorable = [extender.ignorable for extender in extenders]
    if ignorable != sorted(ignorable) and not was.calls_ignorable_extenders_last:
        message = "ignorable extenders are now called last, whatever the order in the file"
        advice = "Check any extenders that depend on the order."
        yield Finding(Code.EXTENDER_ORDER, Level.WARNING, "extenders", message, advice, places[0])
