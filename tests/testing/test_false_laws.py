"""A property test must find a false law out. tests/benchmarks/false_laws.py tries ten seeds."""

import pytest

from tests.testing.false_laws import SITUATIONS, unbroken


@pytest.mark.parametrize("title", SITUATIONS)
def test_every_false_law_fails_within_a_hundred_examples(title):
    assert unbroken(SITUATIONS[title], chosen_seed=0) == []
