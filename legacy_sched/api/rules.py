"""`rules`: what each old name means, in which releases, and what it becomes."""

from attrs import frozen

from legacy_sched.config import old_releases as old
from legacy_sched.config.targets import MODEL
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, fault
from legacy_sched.documents.text import did_you_mean
from legacy_sched.legacy.providers import registry
from legacy_sched.translation import successors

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
    rules = [
        _facts(one, kind, facts, to[one])
        for kind, table, to in _TABLES
        for one, facts in table.items()
    ]
    for kind, entries in ("predicate", registry.predicates), ("priority", registry.priorities):
        for own in (key for key, entry in entries.items() if not entry.is_built_in):
            plugins = (registry.successors[own],) if own in registry.successors else ()
            rules.append(
                RuleFacts(
                    own,
                    kind,
                    "A rule of your own",
                    "your build",
                    plugins,
                    "kept" if plugins else "lost",
                )
            )
    if name is None:
        return rules
    found = [r for r in rules if r.name.lower() == name.lower()] or [
        r for r in rules if name in r.plugins
    ]
    if not found:
        hint = did_you_mean(old.MISTAKEN_NAMES.get(name, name), (rule.name for rule in rules))
        raise InputError(
            fault(
                "unknown-rule",
                Place(),
                f'no release has a rule "{name}"',
                f"{hint}`legacy-sched rules` lists them all.",
                name,
            )
        )
    return found


def _facts(name: str, kind: str, facts: old.Name, to: successors.Successor) -> RuleFacts:
    to = to.on(MODEL)
    return RuleFacts(
        name, kind, facts.meaning, facts.releases, to.plugins, to.level.value, to.caveat, to.advice
    )
