"""The one step that reads a Policy: from its entries, a release and a registry to an Algorithm."""

from collections.abc import Iterable, Sequence

from attrs import evolve

from legacy_sched.config.policy import Policy, PredicatePolicy, PriorityPolicy, low_32_bits
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import PolicyError
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.policy import lint, validation
from legacy_sched.policy.algorithm import Algorithm, ResolveOptions
from legacy_sched.policy.reader import read_policy, validate_text
from legacy_sched.policy.rule_lists import PredicateList, PriorityList
from legacy_sched.releases import policies as old


def resolve_policy(document: Document, reading: ResolveOptions) -> Algorithm:
    """Raises PolicyError with every fault, in the order in which v1.13 would meet them."""
    policy, respelled, findings = read_policy(document, reading.release, reading.strict)
    if reading.strict and reading.release:
        findings[:0] = validate_text(document.source, reading.release)
    return _resolve(policy, respelled, reading, findings, old.DEFAULT_PROVIDER)


def resolve_provider(name: str, reading: ResolveOptions) -> Algorithm:
    reading.registry.get_algorithm_provider(name)
    return _resolve(Policy(), Document(None), reading, [], name)


def resolve_keys(
    predicate_keys: Iterable[str], priority_keys: Iterable[str], reading: ResolveOptions
) -> Algorithm:
    """Priorities get the weights that they were registered with."""
    known = reading.registry.priorities
    policy = Policy(
        predicates=tuple(PredicatePolicy(key) for key in sorted(predicate_keys)),
        priorities=tuple(
            PriorityPolicy(key, known[key].weight if key in known else 1)
            for key in sorted(priority_keys)
        ),
    )
    return _resolve(policy, Document(None), reading, [], old.DEFAULT_PROVIDER)


def _resolve(
    policy: Policy,
    document: Document,
    reading: ResolveOptions,
    findings: list[Finding],
    provider: str,
) -> Algorithm:
    mistyped = [finding.place.path for finding in findings if finding.code == Code.WRONG_TYPE]
    # A provider was always asked for outright. An absent list meant it only from 1.10.
    is_policy_of_a_release = document.value and reading.release
    falls_back = not is_policy_of_a_release or reading.within(old.ABSENT_MEANS_DEFAULTS)
    fit, score = PredicateList(reading), PriorityList(reading)
    fit.read(policy.predicates, document.at("predicates"), provider if falls_back else None)
    score.read(policy.priorities, document.at("priorities"), provider if falls_back else None)
    weight = low_32_bits(policy.hard_pod_affinity_symmetric_weight)
    algorithm = Algorithm(
        source=reading.release,
        registry=reading.registry,
        predicates=tuple(fit.rules),
        priorities=tuple(sorted(score.rules, key=lambda rule: rule.name)),
        ignored=(*fit.ignored, *score.ignored),
        unknown=(*fit.unknown, *score.unknown),
        extenders=tuple(extender.to_extender() for extender in policy.extenders),
        extender_places=tuple(document.place("extenders", n) for n in range(len(policy.extenders))),
        hard_pod_affinity_weight=weight or reading.hard_pod_affinity_weight,
        always_check_all_predicates=policy.always_check_all_predicates,
        default_predicates=fit.provider,
        default_priorities=score.provider,
        place=document.place(),
    )
    later = [
        *validation.validate_before_registration(policy, algorithm, document),
        *fit.findings,
        *score.findings,
        *validation.validate_after_registration(algorithm, document, reading.strict),
    ]
    # A value of the wrong type was read as absent, and what follows from that is no news.
    findings += [f for f in later if not any(_touches(f.place.path, path) for path in mistyped)]
    if errors := [finding for finding in findings if finding.level is Level.ERROR]:
        raise PolicyError(*(_with_its_cause(one, findings) for one in errors))
    return evolve(algorithm, findings=(*findings, *lint.lint_policy(policy, algorithm, document)))


def _with_its_cause(error_finding: Finding, findings: Iterable[Finding]) -> Finding:
    """A value is often missing only because its key was ignored, and a refusal has no warnings."""
    for key in findings:
        if key.code != Code.IGNORED_KEY or key.level is Level.ERROR:
            continue
        holder = key.place.path[:-1]
        is_its_member = (
            error_finding.code == Code.BAD_ARGUMENT and error_finding.place.path == holder
        )
        if is_its_member or error_finding.place.path == (*holder, key.data["likely"]):
            message = f'{error_finding.message} ("{key.subject}": {key.message})'
            return evolve(error_finding, message=message, advice=key.advice or error_finding.advice)
    return error_finding


def _touches(path: Sequence[str | int], mistyped: Sequence[str | int]) -> bool:
    return tuple(path[: len(mistyped)]) == tuple(mistyped)
