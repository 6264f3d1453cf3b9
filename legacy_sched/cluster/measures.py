"""Measures: functions that give each pod a number, such as its cpu request.

Most rules need nothing more about existing pods than the sum of a measure on each node. Tags, such
as a pod's labels, index the pods so that a sum visits only those that can contribute.
"""

from collections.abc import Callable, Hashable, Iterator, Sequence
from enum import Enum, auto
from functools import lru_cache

from attrs import frozen

from legacy_sched.objects.pods import AffinityTerm, PodTemplate
from legacy_sched.objects.selectors import LabelSelector

Tag = Hashable
HAS_HOST_PORTS: Tag = "host ports"
HAS_VOLUMES: Tag = "volumes"


@frozen(eq=False)
class Measure:
    """A number for each pod.

    Sums are cached by the measure's identity, so create measures in a function that is cached too.
    """

    of: Callable[[PodTemplate], int]
    # If set, the measure is 0 for every template that has none of these tags.
    tags: Sequence[Tag] | None = None


POD_COUNT = Measure(lambda _: 1)


class TermKind(Enum):
    REQUIRES = auto()
    FORBIDS = auto()
    PREFERS = auto()


@frozen(cache_hash=True)
class OwnedTerm:
    """A pod affinity or anti-affinity term, with the namespace of the pod that declares it.

    Preferred anti-affinity is PREFERS with a negative weight.
    """

    kind: TermKind
    term: AffinityTerm
    owner_namespace: str
    weight: int = 1


@lru_cache(maxsize=16384)
def owned_terms(pod: PodTemplate) -> tuple[OwnedTerm, ...]:
    near, apart, namespace = pod.spec.pod_affinity, pod.spec.pod_anti_affinity, pod.namespace
    return (
        *(OwnedTerm(TermKind.REQUIRES, term, namespace) for term in near.required),
        *(OwnedTerm(TermKind.FORBIDS, term, namespace) for term in apart.required),
        *(OwnedTerm(TermKind.PREFERS, p.term, namespace, p.weight) for p in near.preferred),
        *(OwnedTerm(TermKind.PREFERS, p.term, namespace, -p.weight) for p in apart.preferred),
    )


def claim_tag(name: str) -> Tag:
    return "claim", name, None


def tags_of(pod: PodTemplate) -> Iterator[Tag]:
    spec = pod.spec
    yield pod.namespace, None
    yield from pod.labels.items()
    yield from owned_terms(pod)
    if any(port.host_port for c in (*spec.containers, *spec.init_containers) for port in c.ports):
        yield HAS_HOST_PORTS
    if spec.volumes:
        yield HAS_VOLUMES
        yield from (claim_tag(volume.claim_name) for volume in spec.volumes if volume.claim_name)


def tags_for(selector: LabelSelector, namespace: str | None = None) -> Sequence[Tag] | None:
    """Tags to look pods up by: every pod that the selector matches has at least one of them."""
    anchors = selector.anchors()
    return [(namespace, None)] if anchors is None and namespace else anchors


@lru_cache(maxsize=16384)
def holding(owned: OwnedTerm) -> Measure:
    """A measure of how many times a pod declares this term."""
    return Measure(lambda pod: owned_terms(pod).count(owned), [owned])


@lru_cache(maxsize=16384)
def selected(namespace: str, selectors: tuple[LabelSelector, ...], live_only: bool) -> Measure:
    """A measure that is 1 for a pod in the namespace that any of the selectors matches."""

    def count(pod: PodTemplate) -> int:
        if pod.namespace != namespace or (live_only and pod.terminating):
            return 0
        return any(selector.matches(pod.labels) for selector in selectors)

    tags = [tag for selector in selectors for tag in tags_for(selector, namespace) or ()]
    return Measure(count, tags)
