"""What every test shares: repeatable property tests, and registries that start clean."""

import gc
import tempfile
from collections.abc import Iterator

import pytest
from hypothesis import HealthCheck, settings
from hypothesis.configuration import set_hypothesis_home_dir

from legacy_sched.testing import temporary_rules

# Even without a database, Hypothesis keeps caches and patches in its home directory.
_HYPOTHESIS_HOME = tempfile.TemporaryDirectory(prefix="hypothesis-")
set_hypothesis_home_dir(_HYPOTHESIS_HOME.name)

settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.register_profile(
    "thorough", settings.get_profile("repeatable"), derandomize=False, max_examples=1000
)
settings.load_profile("repeatable")


# At Python's usual threshold, the collector goes through all tests and recordings again and again.
gc.set_threshold(50_000)


def pytest_collection_finish() -> None:
    gc.freeze()


@pytest.fixture(autouse=True)
def _clean_registries() -> Iterator[None]:
    with temporary_rules():
        yield
