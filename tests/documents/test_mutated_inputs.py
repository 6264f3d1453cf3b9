"""However an input is damaged, the answer is a result or an error that says what is wrong."""

import copy
import json
from collections import Counter
from random import Random

import pytest
from hypothesis import settings

import legacy_sched as ls
from tests.documents import samples
from tests.documents.mutations import mutate_bytes, mutate_value, slots

SECRETS = ("hunter2", "aHVudGVyMg")
SCHEDULERS = {
    "policy": samples.POLICY,
    "bundle": samples.BUNDLE,
    "old configuration": samples.OLD_CONFIG,
    "half-migrated configuration": samples.HALF_MIGRATED,
    "configuration": samples.CONFIG,
}
INPUTS = SCHEDULERS | {"dump": samples.DUMP, "events": samples.EVENTS}
CLUSTER = ls.load_cluster(samples.DUMP)


def damaged(random, original, form, folder):
    if form == "values":
        return mutate_value(random, original)
    path = folder / "input.yaml"
    if random.random() < 0.3:
        path.write_text(samples.as_json(mutate_value(random, original)))
    else:
        text = random.choice([samples.as_json, samples.as_yaml])(original)
        path.write_bytes(mutate_bytes(random, text))
    return path


def uses(random, kind, given):
    scheduler = random.choice([samples.POLICY, samples.CONFIG, samples.OLD_CONFIG])
    if kind == "events":
        return [lambda: ls.simulate(scheduler, CLUSTER, events=given)]
    if kind == "dump":
        return [
            lambda: ls.explain(scheduler, ls.load_cluster(given), random.choice(["web", "big"])),
            lambda: ls.simulate(scheduler, given, reschedule=random.random() < 0.5),
        ]
    source, target = random.choice([None, "1.13", "1.22"]), random.choice(["1.22", "1.25", "1.34"])
    return [
        lambda: ls.translate(given, source=source, target=target),
        lambda: ls.check(given, source=source, target=target),
        lambda: ls.explain(given, CLUSTER, "web"),
        lambda: ls.simulate(given, CLUSTER),
    ]


def outcome(use):
    """Whether there was a result, and all that the user is told beside a configuration."""
    try:
        result = use()
        json.dumps(result.to_dict(), allow_nan=False)
    except ls.LegacySchedError as error:
        assert error.findings
        return False, f"{error} {error!r}"
    if isinstance(result, ls.Translation):
        result.to_yaml().encode()
    return True, json.dumps([finding.to_dict() for finding in result.findings])


@pytest.mark.parametrize("form", ["values", "bytes"])
@pytest.mark.parametrize("kind", INPUTS)
def test_a_damaged_input_gives_a_result_or_one_of_our_errors(kind, form, tmp_path):
    results = Counter()
    for seed in range(settings().max_examples // 2):
        random = Random(f"{kind} {seed}")
        given = damaged(random, INPUTS[kind], form, tmp_path)
        results.update(outcome(use)[0] for use in uses(random, kind, given))
    assert results.keys() == {True, False}


@pytest.mark.parametrize("kind", ["policy", "bundle", "configuration"])
def test_key_material_that_is_indented_under_the_wrong_key_is_not_shown(kind):
    for number, _ in enumerate(slots(INPUTS[kind])):
        given = copy.deepcopy(INPUTS[kind])
        holder, key = list(slots(given))[number]
        holder[key] = {"keyData": SECRETS[1], "keyFile": "/key"}
        assert SECRETS[1] not in outcome(lambda given=given: ls.translate(given))[1], key


@pytest.mark.parametrize("kind", ["policy", "bundle", "configuration", "dump"])
def test_a_slip_just_before_a_secret_does_not_show_it(kind, tmp_path):
    path, random = tmp_path / "input.yaml", Random(0)
    for write in (samples.as_json, samples.as_yaml):
        text = write(INPUTS[kind])
        start = text.rindex("hunter2" if kind == "dump" else "aHVudGVyMg")
        for slip in ("", "\t", "*", "!", "@", "[", '"', "\\", "\n"):
            for back in (0, 1, 2):
                path.write_text(text[: start - back] + slip + text[start:])
                _, told = outcome(uses(random, kind, path)[kind == "configuration"])
                assert not [secret for secret in SECRETS if secret in told], (slip, back)
