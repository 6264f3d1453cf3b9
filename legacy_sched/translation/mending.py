"""Mends what people paste into a file with profiles, from a Policy or an older configuration."""

from collections.abc import Iterator

from attrs import evolve

from legacy_sched.config.durations import Duration
from legacy_sched.config.extenders import Extender, ManagedResource, TlsConfig
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, plain
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.schema import keys_of
from legacy_sched.profiles.reader import version_of
from legacy_sched.releases.targets import API_VERSIONS


def mended(found: FoundScheduler) -> FoundScheduler:
    """The scheduler with a mended copy of its configuration, and a finding for each change."""
    if found.config is None:
        return found
    given = found.config.document
    # In v1alpha2 all of these were right.
    if (version := version_of(given)) not in API_VERSIONS or version == "v1alpha2":
        return found
    given.check_size()
    document = evolve(given, value=plain(given.value, given.place()))
    findings = [one for part in document.entries("extenders") for one in _mend_extender(part)]
    for profile in document.entries("profiles"):
        findings += _fold_unreserve(profile.at("plugins"))
    if not findings:
        return found
    config = evolve(found.config, document=document)
    return evolve(found, config=config, findings=(*found.findings, *findings))


def _mend_extender(extender: Document) -> Iterator[Finding]:
    if not isinstance(extender.value, dict):
        return
    yield from _respell(extender, Extender)
    yield from _respell(extender.at("tlsConfig"), TlsConfig)
    for resource in extender.entries("managedResources"):
        yield from _respell(resource, ManagedResource)
    if "apiVersion" in extender.value:
        del extender.value["apiVersion"]
        yield _finding(extender, "apiVersion", "is left out, as only a Policy tolerated it here")
    if type(timeout := extender.value.get("httpTimeout")) is int:
        extender.value["httpTimeout"] = text = str(Duration(timeout))
        yield _finding(extender, "httpTimeout", f"is written as {text}: a Policy counted in ns")


def _respell(part: Document, cls: type) -> Iterator[Finding]:
    """A Policy's extenders took their keys in any case. A key given twice is the user's to mend."""
    if not isinstance(part.value, dict):
        return
    spellings = {key.lower(): key for (key, *_), _ in keys_of(cls).values()}
    for key in list(part.value):
        if (right := spellings.get(key.lower(), key)) not in part.value:
            part.value[right] = part.value.pop(key)
            yield _finding(part, key, f"is written as {right}, the only spelling that now loads")


def _fold_unreserve(plugins: Document) -> Iterator[Finding]:
    if not isinstance(plugins.value, dict) or "unreserve" not in plugins.value:
        return
    for point in (plugins.at("reserve"), plugins.at("unreserve")):
        enabled = point.at("enabled").value
        if not (isinstance(point.value or {}, dict) and isinstance(enabled or [], list)):
            return
    present = [entry.at("name").value for entry in plugins.entries("reserve", "enabled")]
    entries = plugins.entries("unreserve", "enabled")
    if added := [entry.value for entry in entries if entry.at("name").value not in present]:
        reserve = plugins.value["reserve"] = plugins.value.get("reserve") or {}
        reserve["enabled"] = [*(reserve.get("enabled") or ()), *added]
    change = "is folded into reserve, where a plugin does both from 1.19"
    # Under reserve, this list would also stop the plugins from reserving.
    if plugins.at("unreserve", "disabled").value:
        change += "; its disabled list is left out"
    del plugins.value["unreserve"]
    yield _finding(plugins, "unreserve", change)


def _finding(part: Document, key: str, change: str) -> Finding:
    return Finding(Code.MENDED, Level.WARNING, key, f"{key} {change}", "", part.place(key))
