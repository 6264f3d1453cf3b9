"""Changes flags where they are written: in a list of words, in a line of text, or in settings."""

import re
import shlex
from collections.abc import Iterator, Sequence

from legacy_sched.checks.problem import ChangeFlags
from legacy_sched.discovery import shell
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.installer import FlagStyle
from legacy_sched.documents.document import Document
from legacy_sched.documents.edits import Append, Edit, Remove, Set
from legacy_sched.releases.flags import SWITCHES
from legacy_sched.releases.gates import GO_BOOLEANS
from legacy_sched.rewriting.differences import edits_towards

_GAP = r"(?:[ \t]|\\?\n)"
_VALUE = r"""(?:"[^"\n]*"|'[^'\n]*'|(?:\$\([^)\n]*\)|[^\s"'\\;&|<>])*)"""
# A flag with the gap before it. It may stand in quotes of its own, or first in a quoted list.
_FLAG = re.compile(
    rf"""(?P<gap>{_GAP}+|(?<==["'])|(?<==)(?=--))"""
    rf"""(?P<word>(?P<quote>["']?)--?(?P<name>[a-z][\w-]*)(?P<value>={_VALUE})?(?P=quote))"""
)
_SEPARATE_VALUE = re.compile(rf"{_GAP}+(?![-\\]){_VALUE}")
_LONE_BOOLEAN = re.compile(rf"[ \t]+(?:{'|'.join(GO_BOOLEANS)})\b")


def combined(changes: Sequence[ChangeFlags]) -> ChangeFlags:
    drop = dict.fromkeys(flag for change in changes for flag in change.drop)
    return ChangeFlags(tuple(drop), {k: v for change in changes for k, v in change.add.items()})


def _goes(name: str, change: ChangeFlags) -> bool:
    """A flag that gets a new value goes too, and the new one takes its place."""
    return (name := name.replace("_", "-")) in change.drop or name in change.add


def new_words(change: ChangeFlags) -> list[str]:
    return [f"--{name}={value}" for name, value in change.add.items()]


def positions_to_drop(words: Sequence[str], change: ChangeFlags) -> list[int]:
    """Those of the flags that go, and of their values."""
    positions: list[int] = []
    at = shell.first_argument(words)
    while at < len(words):
        name, equals, _ = words[at].lstrip("-").partition("=")
        following = words[at + 1] if at + 1 < len(words) else "-"
        # A switch takes no separate value, but people write one, and it goes with the switch.
        is_switch = name.replace("_", "-") in SWITCHES
        has_value = following in GO_BOOLEANS if is_switch else not following.startswith("-")
        is_flag = words[at].startswith("-")
        length = 2 if is_flag and has_value and not equals else 1
        positions += range(at, at + length) if is_flag and _goes(name, change) else ()
        at += length
    return positions


def in_words(items: Sequence[Document], last_list: Document, change: ChangeFlags) -> Iterator[Edit]:
    """New flags take the places of those that go, so that the diff is short."""
    added = iter(new_words(change))
    for position in positions_to_drop([str(item.value) for item in items], change):
        word = next(added, None)
        yield Set(items[position], word) if word else Remove(items[position])
    yield from (Append(last_list, word) for word in added)


def in_text(text: str, change: ChangeFlags) -> str:
    """For a shell's command or a unit's, which may be continued over several lines."""
    added = [word if "$(" in word else shlex.quote(word) for word in new_words(change)]
    pieces, done, last_gap, last_end = [], 0, " ", len(text.rstrip().removesuffix('"'))
    for flag in _FLAG.finditer(text):
        end, is_switch = flag.end(), flag["name"].replace("_", "-") in SWITCHES
        if flag.start() < done:
            continue
        if flag["value"] is None:
            value = (_LONE_BOOLEAN if is_switch else _SEPARATE_VALUE).match(text, end)
            end = value.end() if value else end
        last_gap, last_end = flag["gap"] or " ", end
        if _goes(flag["name"], change):
            replacement = flag["gap"] + last_gap.join(added) if added else ""
            pieces += [text[done : flag.start()], replacement]
            done, added = end, []
    pieces += [text[done:last_end], *(last_gap + word for word in added)]
    return "".join(pieces) + text[max(done, last_end) :]


def in_settings(flags: Document, style: FlagStyle, change: ChangeFlags) -> Iterator[Edit]:
    """An installer's flags. Values are always text, as kubeadm refuses numbers and booleans."""
    if style is FlagStyle.MAP:
        gone = (one for one in flags.entries() if _goes(str(one.path[-1]), change))
        yield from (Remove(one) for one in gone if one.path[-1] not in change.add)
        yield from (Set(flags.at(name), value) for name, value in change.add.items())
        return
    is_paired = style is FlagStyle.NAME_VALUE_LIST
    added = [
        {"name": name, "value": value} if is_paired else f"{name}={value}"
        for name, value in change.add.items()
    ]

    def goes(entry: Document) -> bool:
        return _goes(text_at(entry, "name") or text_at(entry).lstrip("-").partition("=")[0], change)

    if isinstance(flags.value, str):  # a single flag need not be in a list
        if added or goes(flags):
            yield Set(flags, [*([] if goes(flags) else [flags.value]), *added])
        return
    spare = iter(added)
    for entry in filter(goes, flags.entries()):
        new = next(spare, None)
        yield from edits_towards(entry, new) if new else [Remove(entry)]
    yield from (Append(flags, new) for new in spare)
