"""A property test must find a false law out. tests/benchmarks/false_laws.py tries ten seeds."""

import pytest

from tests.testing.false_laws import SITUATIONS, unbroken


@pytest.mark.parametrize("title", SITUATIONS)
def test_every_false_law_fails_within_a_hundred_examples(title):
    # One seed in ten may miss a law, and what a seed draws depends on Hypothesis's version.
    if missed := set(unbroken(SITUATIONS[title], chosen_seed=0)):
        missed &= set(unbroken(SITUATIONS[title], chosen_seed=1))
    assert missed == set()
