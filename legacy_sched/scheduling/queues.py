"""What the queues of all releases share: their interface, and what they are told and record."""

from collections.abc import Iterable
from typing import NamedTuple, Protocol

from attrs import frozen

from legacy_sched.documents.text import listing
from legacy_sched.objects.manifests import AnyObject
from legacy_sched.objects.pods import Pod


@frozen
class Change:
    """An object before and after. One of the two is None if it was added or deleted."""

    old: AnyObject | None
    new: AnyObject | None

    def __str__(self) -> str:
        found = self.new or self.old
        how = "deleted" if self.new is None else "changed" if self.old else "added"
        if isinstance(found, Pod) and found.node_name and how == "added":
            how = "bound"
        return f"the {type(found).__name__} {found.key if found else ''} was {how}"


# Reasons for a move that every queue has.
ARRIVED, POD_CHANGED, RETRIED = "it arrived", "it was changed", "a node's heartbeat had it retried"


def why_it_failed(rejected_by: Iterable[str]) -> str:
    return f"it was rejected by {rules}" if (rules := listing(rejected_by)) else "it met an error"


class QueueMove(NamedTuple):
    """A pod's entry into one of the scheduler's queues."""

    pod: str
    # Seconds on the simulation's clock.
    at: float
    # active, backoff, unschedulable or gated.
    queue: str
    reason: str


class Queue(Protocol):
    """Pending pods, by key. Time is in seconds on the simulation's clock."""

    # Every move so far, in order.
    moves: list[QueueMove]

    def add(self, pod: Pod, now: float) -> None:
        """A pod has arrived, or has been changed."""

    def remove(self, key: str) -> None: ...

    def pop(self, now: float) -> str | None: ...

    def failed(self, pod: Pod, rejected_by: Iterable[str], now: float) -> None:
        """Take back a popped pod. If no rule rejected it, it failed with an error."""

    def notify(self, change: Change, now: float) -> None: ...

    def next_due(self, now: float) -> float | None:
        """When a timer next releases a pod, if one ever does."""

    def activate(self, keys: Iterable[str], now: float) -> None:
        """Have these pods tried now."""
