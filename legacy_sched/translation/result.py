"""A translation: the configuration, and all that the user should know about it."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

from attrs import field, frozen

from legacy_sched.checks.deployment import Deployment
from legacy_sched.config.lint import URGENT_CODES
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding, Level, failing_findings
from legacy_sched.documents.text import listing, printable
from legacy_sched.documents.writing import to_yaml
from legacy_sched.profiles.assembly import LoadedConfig
from legacy_sched.translation.config_map import config_map_for

_AS_BAD_AS = {"lost": (Level.LOST,), "approximated": (Level.LOST, Level.APPROXIMATED)}


@frozen(repr=False)
class Translation:
    # The configuration may hold private keys, so no report or repr shows it.
    config: dict[str, Any] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    source: str | None
    target: str
    # The same configuration as the target reads it. Private.
    loaded: LoadedConfig = field(repr=False, eq=False)
    # The scheduler as it will run with this configuration. Private.
    deployment: Deployment = field(repr=False, eq=False)
    # The name of the ConfigMap that the checklist speaks of, if one was asked for.
    _configmap: str | None = field(repr=False)

    def to_yaml(self) -> str:
        comments = [f"For kube-scheduler {self.target}. Translated by legacy-sched."]
        comments += (f"WARNING: {f.message}." for f in self.findings if f.code in URGENT_CODES)
        for level in (Level.LOST, Level.APPROXIMATED):
            if names := [finding.subject for finding in self.findings if finding.level is level]:
                comments.append(f"{level.title()}: {listing(names)}.")
        # Comments are kept to ASCII, as YAML has more line breaks than Python has.
        escaped = (
            printable(comment).encode("ascii", "backslashreplace").decode() for comment in comments
        )
        return "".join(f"# {comment}\n" for comment in escaped) + to_yaml(self.config)

    def to_configmap(self, name: str | None = None) -> str:
        """The YAML of a ConfigMap that holds the file. `name` is `NAME` or `NAMESPACE/NAME`.

        If the inputs have a ConfigMap of that name, its keys are kept.
        """
        config_map = config_map_for(self.config, self.deployment.found, name or self._configmap)
        return config_map.to_yaml(self.to_yaml())

    def to_markdown(self) -> str:
        """The full report. The configuration is left out."""
        from legacy_sched.reports.translation import translation_markdown

        return translation_markdown(self)

    def __repr__(self) -> str:
        levels = Counter(finding.level for finding in self.findings)
        counts = (f"{one}={levels[one]}" for one in (Level.KEPT, Level.APPROXIMATED, Level.LOST))
        return f"Translation(source={self.source!r}, target={self.target!r}, {', '.join(counts)})"

    def _as_manifest(self) -> dict[str, Any]:
        """Where a configuration is expected, a Translation stands for its own."""
        return self.config

    def to_dict(self) -> dict[str, Any]:
        """The source, the target and the findings. The configuration is left out."""
        findings = [finding.to_dict() for finding in self.findings]
        return {"source": self.source, "target": self.target, "findings": findings}

    def failing(self, fail_on: str, allow: Iterable[str] = ()) -> list[Finding]:
        """The verdicts of level `fail_on` or worse, except the subjects and codes in `allow`."""
        if fail_on not in _AS_BAD_AS:
            cause, next_step = f'fail_on is "{fail_on}"', "Give lost or approximated."
            raise bad_option(cause, next_step, "fail_on")
        return failing_findings(self.findings, _AS_BAD_AS[fail_on], allow)
