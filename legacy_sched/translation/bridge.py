"""`--bridge`: the extender entries that hand a scheduler's choices to `serve`, and what that keeps.

The translated profile stays as it is. Its filters run first, and it scores if the bridge is down.
"""

import ipaddress
from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from attrs import evolve

from legacy_sched.config.durations import Duration
from legacy_sched.config.extenders import Extender, TlsConfig
from legacy_sched.config.modern import Configuration
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.structure import Int32
from legacy_sched.documents.text import listing
from legacy_sched.profiles.assembly import LoadedConfig, Profile
from legacy_sched.releases.targets import MULTI_POINT
from legacy_sched.translation.bridged_rules import BridgedRules

# An answer takes milliseconds, but a busy host can stall one. No pod is placed while a call hangs.
TIMEOUT = Duration.parse("2s")
_TLS_FOLDER = "/etc/kube-scheduler/bridge"
_CLIENT_TLS = TlsConfig(
    ca_file=f"{_TLS_FOLDER}/ca.crt",
    cert_file=f"{_TLS_FOLDER}/tls.crt",
    key_file=f"{_TLS_FOLDER}/tls.key",
)
# The profile refuses more nodes than the old rule did, and an extender cannot bring a node back.
_STRICTER = (Code.SELECTORS_ENFORCED,)


def _checked_url(url: str) -> str:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        is_valid = False
    if not is_valid or not url.isprintable() or any(char in url for char in " @?#"):
        next_step = "Give where `serve` will listen, such as http://127.0.0.1:8888."
        raise bad_option("--bridge is not a plain http or https URL", next_step, "bridge")
    return url.rstrip("/")


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def add_bridge(
    url: str,
    rules: BridgedRules,
    loaded: LoadedConfig,
    config: Configuration,
    findings: Sequence[Finding],
) -> tuple[Configuration, list[Finding]]:
    """`config` with the bridge's entries, and `findings` as they then stand.

    `loaded` is `config` as the target reads it, which gives the weights in force.
    """
    url = _checked_url(url)
    if any(extender.name.rstrip("/") == url for extender in config.extenders):
        return config, [*findings, ignored("the scheduler already has an extender at that address")]
    hard = sorted({one.subject for one in findings if _is_hard_rule(one, rules)})
    entries = _entries(url, _outweighing(loaded), is_required=bool(hard))
    revised = [_revised(finding, rules, config.extenders) for finding in findings]
    revised += _warnings(url, rules, hard)
    config = evolve(config, extenders=(*config.extenders, *entries))
    if hard:
        config, revised = _without_sampling(config, revised)
    return config, revised


def ignored(why: str) -> Finding:
    message = f"--bridge has no effect, as {why}"
    advice = "Give the files of the old scheduler."
    return Finding(Code.FLAG_IGNORED, Level.WARNING, "--bridge", message, advice)


def _entries(url: str, weight: int, is_required: bool) -> tuple[Extender, ...]:
    """Even with no hard rule there is a filterVerb: only that call tells of a lone node."""
    is_https = urlsplit(url).scheme == "https"
    common = Extender(
        url,
        enable_https=is_https,
        tls_config=_CLIENT_TLS if is_https else None,
        http_timeout=TIMEOUT,
        node_cache_capable=True,
    )
    scoring = evolve(common, prioritize_verb="prioritize", weight=weight, ignorable=True)
    filtering = evolve(
        common if is_required else scoring, filter_verb="filter", preempt_verb="preempt"
    )
    return (filtering, scoring) if is_required else (filtering,)


def _outweighing(loaded: LoadedConfig) -> int:
    """A power of ten that is over ten times all other weights, as later releases add scorers."""

    def total(profile: Profile) -> int:
        # An out-of-tree plugin under multiPoint may score too.
        everywhere = (entry.weight or 1 for entry in profile.config.at(MULTI_POINT).enabled)
        return sum(map(abs, (*profile.weights.values(), *everywhere)))

    of_extenders = sum(one.weight for one in loaded.config.extenders if one.prioritize_verb)
    return int(10 ** (len(str(max(map(total, loaded.profiles)) + of_extenders)) + 1))


def _list_of(finding: Finding) -> str | None:
    """A predicate and a priority may share a name."""
    return next((key for key in ("predicates", "priorities") if key in finding.place.path), None)


def _falls_short(finding: Finding) -> bool:
    """A rule that the user did not list has a warning in place of its verdict."""
    is_of_a_rule = finding.is_verdict or "plugins" in finding.data
    return is_of_a_rule and finding.level is not Level.KEPT and finding.code not in _STRICTER


def _is_hard_rule(finding: Finding, rules: BridgedRules) -> bool:
    is_filter = finding.subject in rules.filters and _list_of(finding) != "priorities"
    return is_filter and _falls_short(finding)


def _revised(finding: Finding, rules: BridgedRules, extenders: Sequence[Extender]) -> Finding:
    name, number = finding.subject, finding.data.get("extender")
    if finding.is_verdict and number is not None and extenders[number].prioritize_verb:
        message = f"the extender {name} is carried over, but the bridge's pick outweighs its scores"
        advice = "Run serve with --call-extenders, and the pick will count them."
        return _as(finding, Code.OUTVOTED_BY_BRIDGE, Level.APPROXIMATED, message, advice)
    if finding.is_verdict and name in rules.outvoted and _list_of(finding) != "predicates":
        message = f"the bridge scores as {rules.release}, which cannot run {name} as it is written"
        advice = "If the scheduler was of a later release, give that as --source."
        return _as(finding, Code.OUTVOTED_BY_BRIDGE, Level.LOST, message, advice)
    if finding.code == Code.OUT_OF_TREE_PLUGIN and name in rules.outvoted:
        advice = f"{finding.advice} Its scores count only if serve is given it by --plugin."
        return evolve(finding, advice=advice)
    if _is_hard_rule(finding, rules):
        message = f"the bridge runs {name}, after the profile's own filters"
        return _as(finding, Code.KEPT_BY_BRIDGE, Level.KEPT, message)
    if name in rules.scorers and _list_of(finding) != "predicates" and _falls_short(finding):
        message = f"the bridge scores by {name}; while it is down, {finding.message}"
        return _as(finding, Code.KEPT_BY_BRIDGE, Level.KEPT, message)
    return finding


def _as(finding: Finding, code: Code, level: Level, message: str, advice: str = "") -> Finding:
    return evolve(finding, code=code, level=level, message=message, advice=advice)


def _warnings(url: str, rules: BridgedRules, hard: list[str]) -> Iterator[Finding]:
    message = (
        f"run `legacy-sched serve` at {url}, on the old files with the flags given here; it "
        f"scores as {rules.release} did, and the profile does so only while it is down"
    )
    advice = "Keep the old files, and start the bridge before the new scheduler."
    data = {"url": url, "hard_rules": hard}
    yield Finding(Code.RUN_BRIDGE, Level.ACTION, "bridge", message, advice, data=data)
    if hard:
        message = (
            f"only the bridge enforces {listing(hard)}, so while it is down this scheduler places "
            "no pod, in any of its profiles"
        )
        advice = "Run the bridge in the scheduler's pod, and other profiles in another scheduler."
        yield Finding(Code.BRIDGE_REQUIRED, Level.WARNING, "bridge", message, advice)
    parts = urlsplit(url)
    if parts.scheme == "http" and not is_loopback(parts.hostname or ""):
        message = f"serve speaks plain HTTP only on a loopback address, and {url} is not one"
        advice = "Give an https URL, or run the bridge in the scheduler's pod."
        yield Finding(Code.MALFORMED_URL, Level.WARNING, "--bridge", message, advice)


def _without_sampling(
    config: Configuration, findings: list[Finding]
) -> tuple[Configuration, list[Finding]]:
    """A scheduler takes its sample before it calls extenders, which might refuse all of it."""
    key = "percentageOfNodesToScore"
    own = {profile.percentage_of_nodes_to_score for profile in config.profiles}
    if config.percentage_of_nodes_to_score == 100 and own == {None}:
        return config, findings
    message = f"{key} is set to 100, as a sample might hold no node that the bridge accepts"
    profiles = tuple(evolve(one, percentage_of_nodes_to_score=None) for one in config.profiles)
    return evolve(config, percentage_of_nodes_to_score=Int32(100), profiles=profiles), [
        *(finding for finding in findings if finding.code != Code.SAMPLING_KEPT),
        Finding(Code.SETTING_CHANGED, Level.WARNING, key, message),
    ]
