"""`migrate`: the user's own files, edited for the new release."""

import os
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Unpack

from attrs import evolve

from legacy_sched.api.translating import Defaults, translate
from legacy_sched.checks.verdict import judge
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.inventory import Inventory, take_inventory
from legacy_sched.discovery.linking import link
from legacy_sched.discovery.selection import Inputs, ReadOptions, as_list, discover
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.keywords import naming_its_keywords
from legacy_sched.documents.sources import Source
from legacy_sched.documents.text import listing
from legacy_sched.migration.exports import cleaning_edits
from legacy_sched.migration.plan import plan_migration
from legacy_sched.migration.result import Migration
from legacy_sched.policy.options import Options
from legacy_sched.releases.release import NEWEST_KNOWN, Release
from legacy_sched.rewriting.files import FileChange, file_changes
from legacy_sched.rewriting.lines import normalised
from legacy_sched.rewriting.splice import apply_edits
from legacy_sched.translation.result import Translation
from legacy_sched.translation.translator import sorted_findings

if TYPE_CHECKING:
    from legacy_sched.cluster.loading import Dump

_PRIVATE = 0o600


@naming_its_keywords
def migrate(
    inputs: Inputs,
    *,
    target: str | None = None,
    image: str | None = None,
    defaults: Defaults = "target",
    keep_filters: bool = False,
    cluster: "Dump | None" = None,
    configmap: str | None = None,
    bridge: str | None = None,
    **reading: Unpack[ReadOptions],
) -> Migration:
    """The edits that move a scheduler to the target. No file is written until you ask for it.

    `image` replaces the scheduler's image, whatever it is. `configmap` names the ConfigMap for the
    new configuration, where one is needed. The other keywords are those of `translate`.
    """
    items = as_list(inputs)
    inventory = take_inventory(items)
    found = discover(items, inventory, **reading)
    translation = translate(
        found,
        target=target,
        defaults=defaults,
        keep_filters=keep_filters,
        cluster=cluster,
        bridge=bridge,
        skip_unknown=reading.get("skip_unknown", False),
    )
    plan = plan_migration(translation, image, configmap)
    texts = apply_edits(plan.edits)
    exports = [source for source in inventory.files if source.file in texts]
    if cleaning := [edit for source in exports for edit in cleaning_edits(source)]:
        texts = apply_edits([*plan.edits, *cleaning])
    changes = tuple(_private_if_needed(file_changes(inventory.files, texts), translation))
    errors = _read_back(inventory, texts, found, translation.deployment.release)
    findings = [*(_still_true(translation) if plan.uses_translation else ()), *plan.left_to_do]
    is_explained = any(one.code in (Code.EDIT_BY_HAND, Code.FLAGS) for one in findings)
    if errors and not is_explained and (texts or not plan.left_to_do):
        findings += (
            _as_action(one) for one in errors if one.code not in {f.code for f in findings}
        )
    findings += _outside(changes)
    paths = (os.fspath(one) for one in items if isinstance(one, str | os.PathLike) and one != "-")
    return Migration(
        texts,
        sorted_findings(findings),
        translation.target,
        errors == [],
        translation,
        changes,
        tuple(paths),
    )


def _still_true(translation: Translation) -> Iterator[Finding]:
    """The translation's findings, without its checklist."""
    for finding in translation.findings:
        is_limit = finding.code == Code.VALID_THROUGH and finding.subject != str(NEWEST_KNOWN)
        if finding.level is not Level.ACTION or is_limit or finding.code == Code.RUN_BRIDGE:
            yield evolve(finding, advice="") if finding.code == Code.OWN_LOCK else finding


def _private_if_needed(
    changes: Sequence[FileChange], translation: Translation
) -> Iterator[FileChange]:
    holds_secrets = any(one.holds_secrets for one in translation.loaded.config.extenders)
    for change in changes:
        yield evolve(change, mode=_PRIVATE) if holds_secrets and change.before is None else change


def _read_back(
    before: Inventory, texts: Mapping[str, str], old: FoundScheduler, release: Release
) -> list[Finding] | None:
    """The errors that `check` would give of the edited files. None if it could not answer."""
    sources = {source.file: source for source in before.files}
    for file, text in texts.items():
        sources[file] = Source(file, normalised(text), text.encode())
    after = Inventory()
    for source in sources.values():
        after.add_source(source, named=False)
    after.read_installers()

    def likeness(new: FoundScheduler) -> tuple[bool, ...]:
        place, old_place = (new.launch.file, new.launch.name), (old.launch.file, old.launch.name)
        is_the_same = bool(old.launch.owner.value) and place == old_place
        return is_the_same, new.config is not None and new.name == old.name

    new = max(link(after, Options()), key=likeness, default=None)
    if new is None:
        return None
    return new.errors or judge(new, release, skip_unknown=True).errors


def _as_action(error: Finding) -> Finding:
    message = f"the edited files still do not start, as {error.message}"
    return evolve(error, level=Level.ACTION, message=message)


def _outside(changes: Sequence[FileChange]) -> Iterator[Finding]:
    if outside := [one.path for one in changes if one.before != one.after and one.is_outside]:
        message = f"a diff cannot be applied from here to {listing(outside, most=3)}"
        advice = "Run this in a directory above the inputs, or use --out."
        yield Finding(Code.OUTSIDE_DIRECTORY, Level.WARNING, outside[0], message, advice)
