"""A scheduler Policy, field for field."""

from attrs import asdict, field, frozen

from legacy_sched.config.durations import Duration
from legacy_sched.config.extenders import Extender, ManagedResource, TlsConfig
from legacy_sched.documents.structure import Int32
from legacy_sched.documents.text import without_credentials

# The (utilization, score) points of a RequestedToCapacityRatio curve.
Shape = tuple[tuple[int, int], ...]


@frozen
class LabelsPresence:
    labels: tuple[str, ...] = ()
    # None if it was omitted. That acts as false, which is seldom what the author meant.
    presence: bool | None = None


@frozen
class ServiceAffinity:
    labels: tuple[str, ...] = ()


@frozen
class LabelPreference:
    label: str = ""
    presence: bool | None = None


@frozen
class ServiceAntiAffinity:
    label: str = ""


@frozen
class ShapePoint:
    utilization: int = 0
    score: int = 0


@frozen
class ResourceWeight:
    name: str = ""
    weight: int = 0


@frozen
class RatioArguments:
    shape: tuple[ShapePoint, ...] = ()
    resources: tuple[ResourceWeight, ...] = ()


# That of RequestedToCapacityRatioPriority with no argument.
DEFAULT_RATIO = RatioArguments((ShapePoint(0, 10), ShapePoint(100, 0)))

Argument = LabelsPresence | ServiceAffinity | LabelPreference | ServiceAntiAffinity | RatioArguments
ARGUMENT_NAMES: dict[type, str] = {
    LabelsPresence: "labelsPresence",
    ServiceAffinity: "serviceAffinity",
    LabelPreference: "labelPreference",
    ServiceAntiAffinity: "serviceAntiAffinity",
    RatioArguments: "requestedToCapacityRatioArguments",
}


@frozen
class PredicateArgument:
    labels_presence: LabelsPresence | None = None
    service_affinity: ServiceAffinity | None = None


@frozen
class PriorityArgument:
    label_preference: LabelPreference | None = None
    service_anti_affinity: ServiceAntiAffinity | None = None
    requested_to_capacity_ratio_arguments: RatioArguments | None = None


@frozen
class PredicatePolicy:
    name: str = ""
    argument: PredicateArgument | None = None


@frozen
class PriorityPolicy:
    name: str = ""
    weight: int = 0
    argument: PriorityArgument | None = None


@frozen
class ExtenderPolicy:
    url_prefix: str = field(default="", repr=lambda url: repr(without_credentials(url)))
    filter_verb: str = ""
    prioritize_verb: str = ""
    preempt_verb: str = ""
    bind_verb: str = ""
    weight: int = 0
    enable_https: bool = False
    tls_config: TlsConfig | None = None
    http_timeout: int = 0  # nanoseconds
    node_cache_capable: bool = False
    managed_resources: tuple[ManagedResource, ...] = ()
    ignorable: bool = False

    def to_extender(self) -> Extender:
        same = asdict(self, recurse=False)
        same["http_timeout"] = Duration(self.http_timeout)
        return Extender(**same)


@frozen
class Policy:
    """An omitted list of rules is None and means the defaults. An empty list means no rules."""

    kind: str = ""
    api_version: str = ""
    predicates: tuple[PredicatePolicy, ...] | None = None
    priorities: tuple[PriorityPolicy, ...] | None = None
    extenders: tuple[ExtenderPolicy, ...] = ()
    hard_pod_affinity_symmetric_weight: int = 0
    always_check_all_predicates: bool = False


def low_32_bits(number: int) -> Int32:
    return Int32((number + 2**31) % 2**32 - 2**31)
