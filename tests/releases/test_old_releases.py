"""Our tables of old releases agree with what was measured and read of each."""

import pytest

from legacy_sched import check
from legacy_sched.releases import policies as old
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.flags import is_gone
from legacy_sched.releases.gates import parse_gates
from legacy_sched.releases.release import Release
from legacy_sched.testing import policy
from tests import recorded
from tests.tables import custom

RECORDED = recorded.releases()
RUN = RECORDED["sources"]
READ = {name: facts for name, facts in RECORDED["sources_read"].items() if "predicates" in facts}
KNOWN = RUN | READ
LISTED = [{"name": "HostName"}]
URL = {"urlPrefix": "http://extender.example", "filterVerb": "f"}
IGNORED = URL | {"managedResources": [{"name": "example.com/gpu", "ignoredByScheduler": True}]}
CURVE = [{"utilization": 0, "score": 0}, {"utilization": 100, "score": 10}]


def labels(name, presence=True):
    return custom(name, labelsPresence={"labels": ["a"], "presence": presence})


def ratio(name="Ratio", shape=CURVE, **more):
    return custom(name, requestedToCapacityRatioArguments={"shape": shape, **more})


def unequal(**argument):
    return [custom("One", **argument), custom("Two", **argument) | {"weight": 2}]


def weighing(weight):
    return policy(None, {"LeastRequestedPriority": weight})


ODDITIES = {
    "arg.labelsPresence": policy([labels("Own")]),
    "arg.empty": policy([custom("Own")]),
    "arg.two_in_one": policy([custom("Own", labelsPresence={}, serviceAffinity={})]),
    "arg.label_present_and_absent": policy([labels("One"), labels("Two", False)]),
    "arg.name_one_letter": policy([labels("A")]),
    "arg.name_with_space": policy([labels("a b")]),
    "arg.two_labelPreference_unequal_weights": policy(
        None, unequal(labelPreference={"label": "a"})
    ),
    "arg.two_serviceAntiAffinity_unequal_weights": policy(
        None, unequal(serviceAntiAffinity={"label": "a"})
    ),
    "arg.ratio": policy(None, [ratio()]),
    "arg.ratio_resource_weight_0": policy(None, [ratio(resources=[{"name": "cpu"}])]),
    "arg.ratio_resource_weight_101": policy(
        None, [ratio(resources=[{"name": "cpu", "weight": 101}])]
    ),
    "arg.ratio_unsorted": policy(None, [ratio(shape=CURVE[::-1])]),
    "arg.ratio_no_shape": policy(None, [ratio(shape=[])]),
    "arg.two_ratios": policy(None, [ratio("One"), ratio("Two")]),
    "duplicate.predicate": policy(LISTED * 2),
    "weight.0": weighing(0),
    "weight.2^31": weighing(2**31),
    "weight.2^32": weighing(2**32),
    "weight.10^17": weighing(10**17),
    "weight.10^18": weighing(10**18),
    "weight.string": weighing("1"),
    "hard.101": policy(hardPodAffinitySymmetricWeight=101),
    "ext.httpTimeout_string": policy(extenders=[URL | {"httpTimeout": "1s"}]),
    "ext.prioritize_weight_0": policy(extenders=[URL | {"prioritizeVerb": "p"}]),
    "ext.apiVersion_field": policy(extenders=[URL | {"apiVersion": "v1"}]),
    "ext.managed_cpu": policy(extenders=[URL | {"managedResources": [{"name": "cpu"}]}]),
    "ext.ignoredByScheduler_without_fit": policy(LISTED, extenders=[IGNORED]),
    "ext.two_Binders": policy(extenders=[URL | {"BindVerb": "b"}] * 2),
}


@pytest.mark.parametrize("source", KNOWN)
def test_the_names_that_a_release_knew(source):
    facts, release = KNOWN[source], Release.find(source)
    for key, names in (
        ("predicates", old.PREDICATES),
        ("priorities", old.PRIORITIES),
        ("arguments", old.ARGUMENTS),
    ):
        known = {name for name, row in names.items() if row.is_known(release, {})}
        assert known == {name for name in facts[key] if "." not in name}
    gated = {
        name: {row.gate.name: row.gate.value}
        for name, row in (old.PREDICATES | old.PRIORITIES).items()
        if row.gate and release in row.gate.releases
    }
    assert gated == {
        name: parse_gates(gate) for name, gate in facts["only_with_feature_gate"].items()
    }


@pytest.mark.parametrize("source", KNOWN)
def test_the_defaults_of_a_release(source):
    facts = KNOWN[source]
    ours = check(algorithm_provider="DefaultProvider", source=source).to_dict()
    forced = check(policy([], []), source=source).to_dict()["predicates"]
    # Before 1.8 the list of nodes did the work of CheckNodeCondition.
    assert sorted(forced) == (facts["mandatory_predicates"] or ["CheckNodeCondition"])
    assert set(ours["predicates"]) == {*facts["default_predicates"], *forced}
    assert ours["priorities"] == facts["default_priorities"]


@pytest.mark.parametrize("source", KNOWN)
def test_the_habits_of_a_release(source):
    facts, release = KNOWN[source], Release.find(source)
    assert (release in old.READS_YAML) == facts["reads_yaml"]
    assert behaviour_of(release).max_score == facts["max_score"]
    assert (release in old.ABSENT_MEANS_DEFAULTS) == (facts["omitted_list_means"] == "defaults")
    spelt = (*facts["policy_fields"], *facts["extender_fields"], *facts["arguments"])
    keys = {key.rpartition(".")[2].lower() for key in spelt}
    for key, since in old.KEYS_SINCE.items():
        assert (release.minor >= since) == (key.lower() in keys), key


@pytest.mark.parametrize("source", RUN)
def test_what_a_release_started_with(source):
    ours = {name: check(given, source=source).starts for name, given in ODDITIES.items()}
    assert ours == {name: RUN[source]["starts_with"][name] for name in ODDITIES}


@pytest.mark.parametrize("source", RUN)
def test_what_a_release_evaluated(source):
    for key, entry in {
        "PodFitsPorts": {"name": "PodFitsPorts"},
        "labelsPresence under any name": labels("Own"),
        "labelsPresence named CheckNodeLabelPresence": labels("CheckNodeLabelPresence"),
    }.items():
        ours = check(policy([entry]), source=source).to_dict()
        assert (entry["name"] in ours["predicates"]) == (
            RUN[source]["evaluation"][key] == "evaluated"
        ), key


@pytest.mark.parametrize("flag", RECORDED["flags_in_help"])
def test_a_flag_is_gone_after_the_last_release_that_had_it(flag):
    last = Release.find(RECORDED["flags_in_help"][flag]["last"])
    assert not is_gone(flag[2:], last)
    next_run = Release(29 if last == Release(25) else last.minor + 1)
    assert is_gone(flag[2:], next_run) == (last != Release(34))
