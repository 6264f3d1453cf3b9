"""The model of each release decides as that release's own kube-scheduler did."""

import pytest

from tests import recorded
from tests.recorded.by_release import mismatches


@pytest.mark.parametrize("release", recorded.themes("by-release"))
def test_decisions_match_the_real_scheduler(release):
    assert mismatches(recorded.cases("by-release", release)) == {}
