"""Findings about extenders. Their settings carry over exactly, but newer schedulers differ."""

from collections.abc import Iterator, Sequence

from legacy_sched.config.extenders import Extender
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.profiles.lint import blinding_extenders
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.release import OLDEST_MODELLED, Release


def judge_extenders(
    extenders: Sequence[Extender], places: Sequence[Place], source: Release | None, target: Release
) -> Iterator[Finding]:
    was = behaviour_of(source or OLDEST_MODELLED)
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
    yield from blinding_extenders(extenders, places, target)
    ignorable = [extender.ignorable for extender in extenders]
    if ignorable != sorted(ignorable) and not was.calls_ignorable_extenders_last:
        message = "ignorable extenders are now called last, whatever the order in the file"
        advice = "Check any extenders that depend on the order."
        yield Finding(Code.EXTENDER_ORDER, Level.WARNING, "extenders", message, advice, places[0])
