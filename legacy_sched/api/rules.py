"""`rules`: what each old name means, in which releases, and what it becomes."""

from collections.abc import Iterator

from attrs import frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.documents.text import did_you_mean
from legacy_sched.policy.providers import registry
from legacy_sched.releases import policies as old
from legacy_sched.releases import successors
from legacy_sched.releases.release import DEFAULT_TARGET
from legacy_sched.releases.targets import target_for

_TABLES = (
    ("predicate", old.PREDICATES, successors.PREDICATES),
    ("priority", old.PRIORITIES, successors.PRIORITIES),
    ("argument", old.ARGUMENTS, successors.ARGUMENTS),
)


@frozen
class RuleFacts:
    name: str
    kind: str
    meaning: str
    releases: str
    # What it becomes on 1.34.
    plugins: tuple[str, ...]
    level: str
    caveat: str = ""
    advice: str = ""


def describe_rules(name: str | None = None) -> list[RuleFacts]:
    """All rules, or the one of this name, or those that become the plugin of this name."""
    rules = [*_upstreams_rules(), *_users_rules()]
    if name is None:
        return rules
    by_name = [rule for rule in rules if rule.name.lower() == name.lower()]
    if found := by_name or [rule for rule in rules if name.lower() in map(str.lower, rule.plugins)]:
        return found
    hint = did_you_mean(old.MISTAKEN_NAMES.get(name, name), (rule.name for rule in rules))
    cause, next_step = f'no release has a rule "{name}"', f"{hint}`legacy-sched rules` lists all."
    raise InputError(error_finding(Code.UNKNOWN_RULE, Place(), cause, next_step, name))


def _upstreams_rules() -> Iterator[RuleFacts]:
    for kind, table, becomes in _TABLES:
        yield from (_facts(name, kind, facts, becomes[name]) for name, facts in table.items())


def _users_rules() -> Iterator[RuleFacts]:
    for kind, entries in ("predicate", registry.predicates), ("priority", registry.priorities):
        for name in (name for name, entry in entries.items() if not entry.is_built_in):
            plugins = (registry.successors[name],) if name in registry.successors else ()
            level = "kept" if plugins else "lost"
            yield RuleFacts(name, kind, "A rule of your own", "your build", plugins, level)


def _facts(name: str, kind: str, facts: old.RuleHistory, to: successors.Successor) -> RuleFacts:
    to = to.on(target_for(DEFAULT_TARGET))
    return RuleFacts(
        name, kind, facts.meaning, facts.releases, to.plugins, to.level.value, to.caveat, to.advice
    )
