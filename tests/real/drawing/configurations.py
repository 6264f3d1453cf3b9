"""Configurations in every API version that a release reads, with every plugin that scores there."""

from tests import recorded
from tests.real.drawing.sampling import chance, some
from tests.real.drawing.scenes import HOSTNAME, PREFERRED, ZONE
from tests.real.harness.binaries import BUILDS

WEIGHTS = (1, 1, 2, 3, 5, 10)
OLDER_RESOURCE_SCORERS = {
    "NodeResourcesLeastAllocated",
    "NodeResourcesMostAllocated",
    "RequestedToCapacityRatio",
}
# These do nothing, or do not start, without args.
NEED_ARGS = {"NodeLabel", "ServiceAffinity", "RequestedToCapacityRatio"}
RETIRED_FILTERS = ("NodeLabel", "ServiceAffinity")
OPTIONAL_FILTERS = ("TaintToleration", "NodePorts", "InterPodAffinity", "PodTopologySpread")


def _resources(**weights):
    names = {"gpu": "example.com/gpu"}
    return [{"name": names.get(name, name), "weight": n} for name, n in weights.items()]


def _shape(*points):
    return [{"utilization": utilization, "score": score} for utilization, score in points]


def _spread(key, skew, action="ScheduleAnyway"):
    return {"maxSkew": skew, "topologyKey": key, "whenUnsatisfiable": action}


RESOURCES = (
    _resources(cpu=1, memory=1),
    _resources(cpu=3, memory=1),
    _resources(memory=2),
    _resources(cpu=1, memory=2, gpu=5),
)
SHAPES = (_shape((0, 0), (100, 10)), _shape((0, 10), (100, 0)), _shape((20, 2), (60, 9), (90, 4)))
STRATEGIES = (
    *({"type": "LeastAllocated", "resources": one} for one in RESOURCES),
    *({"type": "MostAllocated", "resources": one} for one in RESOURCES),
    *(
        {"type": "RequestedToCapacityRatio", "resources": one}
        | {"requestedToCapacityRatio": {"shape": shape}}
        for one, shape in zip(RESOURCES, SHAPES * 2, strict=False)
    ),
)
ON_SSD = {"matchExpressions": [{"key": "disk", "operator": "In", "values": ["ssd"]}]}
# For each plugin and field of its args, the values to choose from. None leaves the field out.
ARGS = {
    "NodeResourcesFit": {"scoringStrategy": STRATEGIES},
    "NodeResourcesLeastAllocated": {"resources": RESOURCES},
    "NodeResourcesMostAllocated": {"resources": RESOURCES},
    "RequestedToCapacityRatio": {"shape": SHAPES, "resources": RESOURCES},
    "NodeResourcesBalancedAllocation": {
        "resources": (_resources(cpu=1, memory=1), _resources(cpu=1, memory=1, gpu=1))
    },
    "InterPodAffinity": {
        "hardPodAffinityWeight": (0, 10, 100),
        "ignorePreferredTermsOfExistingPods": (None, True),
    },
    "NodeAffinity": {"addedAffinity": ({PREFERRED: [{"weight": 20, "preference": ON_SSD}]},)},
    "PodTopologySpread": {
        "defaultingType": ("List",),
        "defaultConstraints": (
            None,
            [_spread(HOSTNAME, 1)],
            [_spread(ZONE, 2), _spread("rack", 1)],
            [_spread(HOSTNAME, 2, "DoNotSchedule"), _spread(ZONE, 1)],
        ),
    },
    "NodeLabel": {
        "presentLabels": (None, None, ["rack"]),
        "absentLabels": (None, None, ["disk"]),
        "presentLabelsPreference": (["disk"], ["disk", ZONE]),
        "absentLabelsPreference": (None, ["rack"]),
    },
    "ServiceAffinity": {
        "affinityLabels": (None, ["rack"], [ZONE]),
        "antiAffinityLabelsPreference": (["rack"], [ZONE], [ZONE, "disk"]),
    },
}


def configurations(release, random):
    """Without end. None stands for the defaults."""
    facts = recorded.releases()["targets"][BUILDS[release]]
    while True:
        version = random.choice(list(facts["api_versions"]))
        header = {"apiVersion": version, "kind": "KubeSchedulerConfiguration"}
        if chance(random, 0.2):
            yield random.choice((None, header))
        else:
            yield header | {"profiles": [_profile(random, facts, facts["api_versions"][version])]}


def _profile(random, facts, version):
    points = {
        name: found
        for name, found in facts["plugins"].items()
        if name not in version["refused_plugins"]
    }
    # VolumeBinding scores only with a feature gate.
    scorers = [name for name in points if "score" in points[name] and name != "VolumeBinding"]
    chosen = some(random, scorers, random.choice((0.3, 0.6)))
    if OLDER_RESOURCE_SCORERS.intersection(chosen):  # it may not score next to them
        chosen = [name for name in chosen if name != "NodeResourcesFit"]
    weighted = [{"name": name, "weight": random.choice(WEIGHTS)} for name in chosen]

    if version["defaults_come_from_multiPoint"] and chance(random, 0.5):
        dropped = some(random, ("ImageLocality", "NodeResourcesBalancedAllocation"), 0.3)
        plugins = {"multiPoint": {"enabled": weighted, "disabled": _entries(dropped)}}
    else:
        with_pre_score = [name for name in chosen if "preScore" in points[name]]
        plugins = {
            "preScore": {"disabled": _entries(["*"]), "enabled": _entries(with_pre_score)},
            "score": {"disabled": _entries(["*"]), "enabled": weighted},
        }
    filters = some(random, [name for name in RETIRED_FILTERS if name in points], 0.25)
    dropped = some(random, OPTIONAL_FILTERS, 0.06)
    if filters or dropped:
        with_pre_filter = [name for name in filters if "preFilter" in points[name]]
        plugins["preFilter"] = {"enabled": _entries(with_pre_filter)}
        plugins["filter"] = {"enabled": _entries(filters), "disabled": _entries(dropped)}

    configured = [
        name
        for name in ARGS
        if name in points and (name in NEED_ARGS or chance(random, 0.4))
        if name in (*chosen, *filters) or name not in NEED_ARGS
    ]
    args = {name: _args(random, name, facts["accepted_args"].get(name, ())) for name in configured}
    return {
        "schedulerName": "default-scheduler",
        "plugins": plugins,
        "pluginConfig": [{"name": name, "args": one} for name, one in args.items() if one],
    }


def _args(random, plugin, accepted):
    drawn = {field: random.choice(values) for field, values in ARGS[plugin].items()}
    return {key: value for key, value in drawn.items() if key in accepted and value is not None}


def _entries(names):
    return [{"name": name} for name in names]
