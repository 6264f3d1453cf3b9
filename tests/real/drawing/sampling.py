"""Draw from the kit's strategies outside a property test."""

from hypothesis import HealthCheck, Phase, given, seed, settings

BATCH = 40
WARM_UP = 15  # Hypothesis starts with the smallest examples


def samples(strategy, random, thinning=1):
    """Examples without end, the same ones for the same state of `random`.

    Hypothesis makes many examples by changing one a little. Keeping only one in `thinning` gives
    more variety, at a price.
    """
    while True:
        batch = _batch(strategy, random.getrandbits(64), WARM_UP + BATCH * thinning)
        batch = batch[WARM_UP::thinning]
        random.shuffle(batch)
        yield from batch


def chance(random, share):
    return random.random() < share


def some(random, values, share):
    return [value for value in values if chance(random, share)]


def _batch(strategy, number, size):
    found = []

    @seed(number)
    @settings(
        max_examples=size,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        suppress_health_check=list(HealthCheck),
    )
    @given(strategy)
    def collect(example):
        found.append(example)

    collect()
    return found
