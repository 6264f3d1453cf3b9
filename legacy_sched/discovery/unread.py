"""Names the files that mention a scheduler's settings, but from which nothing could be read."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from legacy_sched.config.modern import KIND
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.sources import Source
from legacy_sched.documents.text import listing

_MOST_NAMED = 3
_FORMATS = {
    "Terraform": (".tf", ".tfvars", ".hcl"),
    "Jsonnet": (".jsonnet", ".libsonnet"),
    "a script": (".sh", ".bash", ".ps1", ".py", ".rb", ".js", ".ts", ".go"),
    "CUE": (".cue",),
    "Nix": (".nix",),
    "TOML": (".toml",),
    "prose": (".md", ".rst", ".adoc", ".html"),
}
_DATA_SUFFIXES = {".json", ".jsonc", ".yaml", ".yml"}
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//|;).*", re.MULTILINE)
# A block, an assignment, a section or a command, none of which starts a JSON or YAML file.
_STARTS_AS_CODE = re.compile(
    r"""\s*(?:[\w.-]+ *=|\[[A-Za-z][\w:. -]*\]\n|<[?\w]"""
    r"""|(?:[a-z_][\w-]*|FROM) +[-\w"'{<>/$][^:\n]*(?:\n|$|:\S))"""
)
_SETTING = re.compile(
    rf"{KIND}|policy-config-file|policy-configmap|algorithm-provider|usePolicyConfigMap"
    r"|kube-scheduler-arg"
    r"|(?:kube_scheduler_(?:profiles|extenders|\w{1,30}_opts)|scheduler_extra_args)"
    r"(?!: *(?:\[\]|\{\}))"
    r"|openshift_master_scheduler_\w+|KUBE_SCHEDULER_(?:ARGS|OPTS)|/cluster/scheduler\b"
    r"|\b(?:(?:Least|Most)Requested|SelectorSpread|NodeAffinity|Equal)Priority\b"
    r"|\b(?:GeneralPredicates|PodFitsResources|urlPrefix|scoringStrategy|percentageOfNodesToScore)\b"
    r"|\b(?:predicates|priorities)\b(?=[\\\"' ]*[:=][\s\[{\\\"'-]*name[\\\"' ]*[:=][ \\\"']*[A-Z])"
    r"|\bprofiles(?=[\"' ]*[:=][\s\[{\"'-]*(?:schedulerName|plugins|pluginConfig)\b)"
    r"|kube-scheduler(?=[\s\\\"',]+--[a-z])"
    r"|\b(?:kube[-_]?)?[sS]cheduler(?=[\"']?:\s+extra_?[aA]rgs:\s+[-\w])"
)


def mention_in(text: str) -> re.Match[str] | None:
    """The first mention of a setting outside comments. Line numbers are those of the text."""
    if not _SETTING.search(text):
        return None
    # The descheduler has a --policy-config-file too.
    others = "policy-config-file" if "descheduler" in text.lower() else ""
    mentions = _SETTING.finditer(_COMMENT_LINE.sub("", text))
    return next((found for found in mentions if found[0] != others), None)


def is_another_format(path: str, text: str) -> bool:
    """Whether text that does not parse was never meant as JSON or YAML."""
    if text.startswith("#!") or _format_of(path):
        return True
    is_data = not _DATA_SUFFIXES.isdisjoint(PurePath(path.lower()).suffixes)
    return not is_data and _STARTS_AS_CODE.match(_COMMENT_LINE.sub("", text)) is not None


def warnings_about(sources: Sequence[Source]) -> list[Finding]:
    advice = "Give the Policy or the configuration as a file of its own, and any flags after --."
    findings = []
    for source in sources[:_MOST_NAMED]:
        found = mention_in(source.text)
        assert found is not None
        name = _format_of(source.file or "")
        how = f"but it is {name}, which is not read" if name else "but in a form that is not read"
        cause = f"this file mentions a scheduler's settings ({found[0]}), {how}"
        place = source.place(found.string.count("\n", 0, found.start()) + 1)
        subject = source.file or "input"
        findings.append(Finding(Code.FORMAT_NOT_READ, Level.WARNING, subject, cause, advice, place))
    if rest := [source.file or "input" for source in sources[_MOST_NAMED:]]:
        cause = f"a scheduler's settings are also mentioned, and not read, in {listing(rest)}"
        findings.append(
            Finding(
                Code.FORMAT_NOT_READ,
                Level.WARNING,
                "inputs",
                cause,
                advice,
                Place(),
                {"files": rest},
            )
        )
    return findings


def _format_of(path: str) -> str:
    suffix = PurePath(path.lower()).suffix
    return next((name for name, suffixes in _FORMATS.items() if suffix in suffixes), "")
