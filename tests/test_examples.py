"""To renew one: legacy-sched translate policies/NAME.json > policies/NAME.translated.yaml"""

import re
from pathlib import Path

import pytest

import legacy_sched as ls

POLICIES = Path(__file__).parents[1] / "policies"
INPUTS = re.findall(r"^\| `([^`]+)`", (POLICIES / "README.md").read_text(), re.MULTILINE)


def translated(name):
    return (POLICIES / name).with_suffix(".translated.yaml")


@pytest.mark.parametrize("name", INPUTS)
def test_each_example_stands_beside_its_translation(name):
    assert ls.translate(POLICIES / name).to_yaml() == translated(name).read_text()
    assert ls.check(translated(name)).starts


def test_the_index_lists_every_example():
    assert sorted(map(translated, INPUTS)) == sorted(POLICIES.glob("*.translated.yaml"))
