"""The distinct templates of a cluster's pods, numbered, and indexed by tag and affinity term."""

from collections.abc import Collection

from legacy_sched.cluster.measures import Measure, OwnedTerm, Tag, tags_of
from legacy_sched.cluster.stores import SelectorIndex, discard
from legacy_sched.objects.pods import PodTemplate
from legacy_sched.objects.selectors import LabelSelector

_UNUSED = PodTemplate()


class Templates:
    """A template is freed with its last pod, and its number goes to the next new one."""

    def __init__(self) -> None:
        self.numbers: dict[PodTemplate, int] = {}
        self.by_number: list[PodTemplate] = []
        self.terms: SelectorIndex[OwnedTerm] = SelectorIndex()
        self._uses: list[int] = []
        self._free: list[int] = []
        self._tagged: dict[Tag, dict[int, None]] = {}

    def copy(self) -> "Templates":
        twin = Templates()
        twin.numbers, twin.by_number = self.numbers.copy(), self.by_number.copy()
        twin.terms, twin._uses, twin._free = self.terms.copy(), self._uses[:], self._free[:]
        twin._tagged = {tag: numbers.copy() for tag, numbers in self._tagged.items()}
        return twin

    def hold(self, template: PodTemplate) -> tuple[int, bool]:
        """Count one more pod of the template. Returns its number, and whether that is new."""
        if (number := self.numbers.get(template)) is not None:
            self._uses[number] += 1
            return number, False
        if not self._free:
            self._free.append(len(self.by_number))
            self.by_number.append(_UNUSED)
            self._uses.append(0)
        number = self.numbers[template] = self._free.pop()
        self.by_number[number], self._uses[number] = template, 1
        for tag in tags_of(template):
            if (numbers := self._tagged.get(tag)) is None:
                numbers = self._tagged[tag] = {}
                if isinstance(tag, OwnedTerm) and tag.term.label_selector:
                    self.terms.add(tag, tag.term.label_selector, _namespaces_in_reach(tag))
            numbers[number] = None
        return number, True

    def release(self, template: PodTemplate) -> int:
        """Count one pod fewer, and return the number that the template had."""
        number = self.numbers[template]
        self._uses[number] -= 1
        if not self._uses[number]:
            del self.numbers[template]
            self.by_number[number] = _UNUSED
            self._free.append(number)
            for tag in set(tags_of(template)):
                discard(self._tagged, tag, number)
                if isinstance(tag, OwnedTerm) and tag not in self._tagged:
                    self.terms.discard(tag)
        return number

    def tags_for(self, measure: Measure) -> set[Tag] | None:
        """As few tags as find every template that may measure above 0. None if any template may."""
        if measure.among is None:
            return None
        tags: set[Tag] = set()
        for wanted in measure.among:
            if not isinstance(wanted, LabelSelector):
                tags.add(wanted)
            elif (rarest := self._rarest(wanted, measure.namespace)) is not None:
                tags.update(rarest)
            else:
                return None
        return tags

    def any_has(self, tag: Tag) -> bool:
        return tag in self._tagged

    def tagged(self, tags: Collection[Tag] | None) -> Collection[int]:
        if tags is None:
            return self.numbers.values()
        return {number for tag in tags for number in self._tagged.get(tag, ())}

    def _rarest(self, selector: LabelSelector, namespace: str | None) -> Collection[Tag] | None:
        anchors = selector.rarest_anchors(self._tagged)
        if namespace is None:
            return anchors
        whole_namespace = [(namespace, None)]
        is_rarer = anchors is not None and self._size(anchors) <= self._size(whole_namespace)
        return anchors if is_rarer else whole_namespace

    def _size(self, tags: Collection[Tag]) -> int:
        return sum([len(self._tagged.get(tag, ())) for tag in tags])


def _namespaces_in_reach(held: OwnedTerm) -> Collection[str | None]:
    if held.term.namespace_selector is not None:
        return [None]
    return held.term.namespaces or [held.owner_namespace]
