"""Findings for each way in which two lists of extenders differ."""

from collections.abc import Iterator
from typing import Any

from attrs import evolve

from legacy_sched.comparison.wording import ADVICE, differs
from legacy_sched.config.extenders import Extender, TlsConfig
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.structure import unstructure


def extender_differences(
    wanted: tuple[Extender, ...], given: tuple[Extender, ...]
) -> Iterator[Finding]:
    pairs, spare = _paired(wanted, given)
    for one, number in zip(wanted, pairs, strict=True):
        if number is None:
            yield differs(Code.EXTENDER_DIFFERS, one.name, f"the extender {one.name}", True, False)
        else:
            yield from _within_pair(one, given[number])
    for name in (given[number].name for number in spare):
        yield differs(Code.EXTENDER_DIFFERS, name, f"the extender {name}", False, True)
    if (order := [number for number in pairs if number is not None]) != sorted(order):
        before, after = ([one.name for one in some] for some in (wanted, given))
        yield differs(
            Code.EXTENDER_DIFFERS, "extenders", "the order of the extenders", before, after
        )


def _within_pair(wanted: Extender, given: Extender) -> Iterator[Finding]:
    name, before, after = wanted.name, _fields(wanted), _fields(given)
    both_score = wanted.prioritize_verb and given.prioritize_verb
    for key in before:
        if before[key] != after[key] and (key != "weight" or both_score):
            what = f"{key} of the extender {name}"
            yield differs(Code.EXTENDER_DIFFERS, name, what, before[key], after[key], field=key)
    if wanted.name == given.name and wanted.url_prefix != given.url_prefix:
        message = f"the credentials in the urlPrefix of the extender {name} differ"
        yield Finding(
            Code.EXTENDER_DIFFERS, Level.WARNING, name, message, ADVICE, data={"field": "urlPrefix"}
        )
    if _key_material(wanted) != _key_material(given):
        message = f"the certificates or keys in tlsConfig of the extender {name} differ"
        yield Finding(
            Code.EXTENDER_DIFFERS, Level.WARNING, name, message, ADVICE, data={"field": "tlsConfig"}
        )


def _paired(
    wanted: tuple[Extender, ...], given: tuple[Extender, ...]
) -> tuple[list[int | None], list[int]]:
    """For each wanted extender, the position of its match in `given`; and the unmatched positions.

    A match has the same address and verbs, or else the same address, or else is the next one left.
    """
    pairs: list[int | None] = [None] * len(wanted)
    spare = list(range(len(given)))
    for keys in ("urlPrefix", "filterVerb", "prioritizeVerb"), ("urlPrefix",), ():
        for position, one in enumerate(wanted):
            alike = [
                n for n in spare if all(_fields(given[n])[key] == _fields(one)[key] for key in keys)
            ]
            if pairs[position] is None and alike:
                pairs[position] = alike[0]
                spare.remove(alike[0])
    return pairs, spare


def _fields(extender: Extender) -> dict[str, Any]:
    """An extender's fields, without its credentials and keys."""
    tls = evolve(extender.tls_config or TlsConfig(), cert_data="", key_data="", ca_data="")
    return {
        "urlPrefix": extender.name.rstrip("/"),
        "filterVerb": extender.filter_verb,
        "prioritizeVerb": extender.prioritize_verb,
        "preemptVerb": extender.preempt_verb,
        "bindVerb": extender.bind_verb,
        "weight": extender.weight,
        "enableHTTPS": extender.enable_https,
        "tlsConfig": [f"{key}={value}" for key, value in unstructure(tls).items()],
        "httpTimeout": str(extender.timeout),
        "nodeCacheCapable": extender.node_cache_capable,
        "managedResources": sorted(
            r.name + " (ignoredByScheduler)" * r.ignored_by_scheduler
            for r in extender.managed_resources
        ),
        "ignorable": extender.ignorable,
    }


def _key_material(extender: Extender) -> tuple[str, ...]:
    tls = extender.tls_config or TlsConfig()
    return tls.cert_data, tls.key_data, tls.ca_data
