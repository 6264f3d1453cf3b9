"""On newly drawn cases, the model of each release decides as its binary does.

For a thorough run, with LEGACY_SCHED_SEED for other cases than last time:

    LEGACY_SCHED_RELEASES=all LEGACY_SCHED_CASES=200 pytest -m real tests/real/test_differential.py

`python -m tests.real.record` prints the same cases for the same release and seed.
"""

import itertools
import os

import pytest

from tests.real.record import new_cases
from tests.real.releases import asked_releases
from tests.recorded.by_release import mismatches

CASES = int(os.environ.get("LEGACY_SCHED_CASES") or 12)
SEED = int(os.environ.get("LEGACY_SCHED_SEED") or 1)


@pytest.mark.parametrize("version", asked_releases())
def test_the_model_decides_as_the_real_scheduler(version):
    assert mismatches(itertools.islice(new_cases(version, SEED), CASES)) == {}
