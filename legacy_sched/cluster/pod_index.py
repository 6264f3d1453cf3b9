"""The pods on each node, grouped by template, and the sums of measures over them.

Each pod that is added or removed is appended to a journal. A cached sum records how much of the
journal it has applied, and applies the rest when it is next read. So binding a pod costs the same
however many sums are cached.
"""

from array import array
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import Protocol, TypeVar, cast

import numpy as np
from attrs import define

from legacy_sched.cluster.columns import Counts
from legacy_sched.cluster.measures import Measure, OwnedTerm, Tag, tags_of
from legacy_sched.cluster.stores import SelectorIndex
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.objects.pods import Pod, PodTemplate

_LONGEST_JOURNAL = 1 << 16
_MOST_CACHED_SUMS = 512
_LARGEST_TOTAL = 2**62


class Follower(Protocol):
    """A table with an entry for each node, which is told when that node's pods have changed."""

    def refresh(self, row: int, pods: Mapping[str, Pod]) -> None: ...


F = TypeVar("F", bound=Follower)


@define
class _CachedSum:
    sums: Counts
    # How many journal entries `sums` includes.
    seen: int
    # How many templates a recount visits. If more entries than this are new, recounting is cheaper.
    templates: int


class PodIndex:
    def __init__(self, size: int = 0) -> None:
        self.on_node: list[dict[str, Pod]] = [{} for _ in range(size)]
        self.terms: SelectorIndex[OwnedTerm] = SelectorIndex()
        self._numbers: dict[PodTemplate, int] = {}
        self._templates: list[PodTemplate] = []
        self._rows: list[array[int]] = []  # for each template, the row of each of its pods
        self._tagged: dict[Tag, list[int]] = {}
        self._journal: list[tuple[int, PodTemplate, int]] = []
        self._cached_sums: dict[Measure, _CachedSum] = {}
        self._values: dict[Measure, Counts] = {}
        self._followers: dict[Hashable, tuple[Follower, int]] = {}

    def copy(self) -> "PodIndex":
        twin = PodIndex()
        twin.on_node = [dict(pods) for pods in self.on_node]
        for template in self._templates:
            twin.number(template)
        twin._rows = [rows[:] for rows in self._rows]
        return twin

    def number(self, template: PodTemplate) -> int:
        """The template's position in `values`. A new one is indexed by tag and affinity term."""
        number = self._numbers.get(template)
        if number is None:
            number = self._numbers[template] = len(self._templates)
            self._templates.append(template)
            self._rows.append(array("q"))
            for tag in dict.fromkeys(tags_of(template)):
                if (
                    isinstance(tag, OwnedTerm)
                    and tag.term.label_selector
                    and tag not in self._tagged
                ):
                    self.terms.add(tag.term.label_selector, tag)
                self._tagged.setdefault(tag, []).append(number)
        return number

    def add(self, key: str, pod: Pod, row: int) -> None:
        self.on_node[row][key] = pod
        self._rows[self.number(pod.template)].append(row)
        self._record_change(row, pod.template, 1)

    def remove(self, key: str, row: int) -> None:
        template = self.on_node[row].pop(key).template
        self._rows[self._numbers[template]].remove(row)
        self._record_change(row, template, -1)

    def touch(self, rows: Iterable[int]) -> None:
        """Tell followers that something these nodes' pods refer to has changed."""
        for row in rows:
            self._record_change(row, PodTemplate(), 0)

    def rows_tagged(self, tag: Tag) -> set[int]:
        return {row for number in self._tagged.get(tag, ()) for row in self._rows[number]}

    def add_node(self) -> None:
        self.on_node.append({})
        self.forget()

    def remove_node(self, row: int) -> None:
        """Remove a node's row. The node must have no pods left."""
        del self.on_node[row]
        self._rows = [array("q", [r - (r > row) for r in rows]) for rows in self._rows]
        self.forget()

    def forget(self) -> None:
        self._journal, self._cached_sums, self._followers = [], {}, {}

    def tally(self, measure: Measure) -> Counts:
        """The sum of the measure on each node. The array is valid until the pods next change."""
        journal = self._journal
        tally = self._cached_sums.pop(measure, None)
        if tally is None or len(journal) - tally.seen > tally.templates:
            numbers = self._candidates(measure)
            tally = _CachedSum(self._recount(measure, numbers), len(journal), len(numbers))
            if len(self._cached_sums) >= _MOST_CACHED_SUMS:
                self._evict_cached_sum()
        elif tally.seen < len(journal):
            for row, template, sign in journal[tally.seen :]:
                if value := measure.of(template):
                    tally.sums[row] = _in_range(tally.sums.item(row) + sign * value)
            tally.seen = len(journal)
        self._cached_sums[measure] = tally  # the last is the most recently used
        return tally.sums

    def values(self, measure: Measure) -> Counts:
        """The measure of each template, indexed by its number.

        A final 0 is appended, so that the index -1 can stand for no pod.
        """
        values = self._values.get(measure)
        known = 0 if values is None else len(values) - 1
        if values is None or known < len(self._templates):
            grown = np.zeros(len(self._templates) + 1, np.int64)
            grown[:known] = 0 if values is None else values[:known]
            fresh = [number for number in self._candidates(measure) if number >= known]
            grown[fresh] = [measure.of(self._templates[number]) for number in fresh]
            if len(self._values) >= _MOST_CACHED_SUMS // 8:
                del self._values[next(iter(self._values))]
            values = self._values[measure] = grown
        return values

    def follower(self, key: Hashable, make: Callable[[], F]) -> F:
        """Return the Follower cached under `key`, up to date. `make` creates a missing one."""
        rows: Iterable[int]
        if key in self._followers:
            table, seen = self._followers[key]
            rows = {row for row, _, _ in self._journal[seen:]}
        else:
            table, rows = make(), range(len(self.on_node))
        for row in rows:
            table.refresh(row, self.on_node[row])
        self._followers[key] = table, len(self._journal)
        return cast(F, table)

    def _evict_cached_sum(self) -> None:
        """Evict the least recently used sum, preferring one whose tags make a recount cheap."""
        cheap = (measure for measure in self._cached_sums if measure.tags is not None)
        del self._cached_sums[next(cheap, None) or next(iter(self._cached_sums))]

    def _record_change(self, row: int, template: PodTemplate, sign: int) -> None:
        self._journal.append((row, template, sign))
        if len(self._journal) > _LONGEST_JOURNAL:
            self.forget()

    def _candidates(self, measure: Measure) -> Sequence[int]:
        if measure.tags is None:
            return range(len(self._templates))
        if len(measure.tags) == 1:
            return self._tagged.get(measure.tags[0], ())
        return list({number for tag in measure.tags for number in self._tagged.get(tag, ())})

    def _recount(self, measure: Measure, numbers: Sequence[int]) -> Counts:
        rows, values, lengths = array("q"), [], []
        for number in numbers:
            if (found := self._rows[number]) and (value := measure.of(self._templates[number])):
                rows += found
                values.append(value)
                lengths.append(len(found))
        size, where = len(self.on_node), np.frombuffer(rows, np.int64)
        if max(values, default=1) == 1:
            return np.bincount(where, minlength=size)
        amounts, sums = np.repeat(values, lengths), np.zeros(size, np.int64)
        _in_range(np.bincount(where, amounts).max())
        np.add.at(sums, where, amounts)
        return sums


def _in_range(total: int) -> int:
    if total > _LARGEST_TOTAL:
        cause = "the requests on one node add up to more than 2^62, where they would overflow"
        raise InputError(
            error_finding(Code.QUANTITY_TOO_LARGE, Place(), cause, "Check the pods' units.")
        )
    return total
