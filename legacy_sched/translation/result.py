"""A translation: the configuration, and all that the user should know about it."""

from collections.abc import Iterable
from typing import Any

from attrs import field, frozen

from legacy_sched.config.key_mistakes import GRAVE_CODES
from legacy_sched.config.names import is_subdomain
from legacy_sched.documents.errors import InputError, bad_option
from legacy_sched.documents.findings import Finding, Level, Place, fault
from legacy_sched.documents.text import listing, printable
from legacy_sched.documents.writing import to_yaml
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.translation.move import CONFIG_KEY
from legacy_sched.translation.surroundings import object_name

_AS_BAD_AS = {"lost": (Level.LOST,), "approximated": (Level.LOST, Level.APPROXIMATED)}


@frozen
class Translation:
    # It may hold key material, so it is the one thing that no report or repr shows.
    config: dict[str, Any] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    source: str | None
    target: str
    _namespace: str = field(repr=False)

    def to_yaml(self) -> str:
        comments = [f"For kube-scheduler {self.target}. Translated by legacy-sched."]
        comments += (f"WARNING: {f.message}." for f in self.findings if f.code in GRAVE_CODES)
        for level in (Level.LOST, Level.APPROXIMATED):
            if names := [finding.subject for finding in self.findings if finding.level is level]:
                comments.append(f"{level.title()}: {listing(names)}.")
        # Comments are kept to ASCII, as YAML has more line breaks than Python has.
        escaped = (
            printable(comment).encode("ascii", "backslashreplace").decode() for comment in comments
        )
        return "".join(f"# {comment}\n" for comment in escaped) + to_yaml(self.config)

    def to_configmap(self, name: str | None = None) -> str:
        """The YAML of a ConfigMap that holds the file. `name` is `NAME` or `NAMESPACE/NAME`."""
        profiles = self.config.get("profiles") or [{}]
        usual = object_name(profiles[0].get("schedulerName") or DEFAULT_SCHEDULER, "-config")
        namespace, _, own = (name or usual).rpartition("/")
        if not (is_subdomain(own) and is_subdomain(namespace or self._namespace)):
            cause = f'"{name}" cannot name a ConfigMap'
            next_step = "Write NAMESPACE/NAME, in lower case."
            raise InputError(fault("bad-name", Place(), cause, next_step, "configmap"))
        metadata = {"name": own, "namespace": namespace or self._namespace}
        data = {CONFIG_KEY: self.to_yaml()}
        return to_yaml(
            {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": data}
        )

    def to_dict(self) -> dict[str, Any]:
        """The report. It leaves the configuration out."""
        findings = [finding.to_dict() for finding in self.findings]
        return {"source": self.source, "target": self.target, "findings": findings}

    def failing(self, fail_on: str, allow: Iterable[str] = ()) -> list[Finding]:
        """The rules that fare this badly or worse, less the allowed subjects and codes."""
        if fail_on not in _AS_BAD_AS:
            cause, next_step = f'fail_on is "{fail_on}"', "Give lost or approximated."
            raise bad_option(cause, next_step, "fail_on")
        allowed = {allow} if isinstance(allow, str) else set(allow)
        bad = (finding for finding in self.findings if finding.level in _AS_BAD_AS[fail_on])
        return [finding for finding in bad if allowed.isdisjoint([finding.subject, finding.code])]
