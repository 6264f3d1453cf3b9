"""Tables of named cases, and short ways to ask one rule."""

import pytest

from legacy_sched import run_predicate, run_priority
from legacy_sched.testing import cluster, node, pod

FITS = []


def table(columns, rows):
    """Parametrize a test by a mapping from what each case shows to its values."""
    return pytest.mark.parametrize(columns, [pytest.param(*row, id=id) for id, row in rows.items()])


def on_n1(name="bound", **fields):
    return pod(name, node="n1", **fields)


def reasons(rule, incoming, *objects, **options):
    """The reasons of the node n1, which is a plain one unless it is among the objects."""
    return run_predicate(rule, incoming, cluster(node("n1"), *objects), **options)["n1"]


def fitting(rule, incoming, state, **options):
    return {
        name for name, why in run_predicate(rule, incoming, state, **options).items() if not why
    }


def scores(rule, incoming, *objects, **options):
    """The scores in the order of the nodes."""
    return list(run_priority(rule, incoming, cluster(*objects), **options).values())


def custom(name, **argument):
    return {"name": name, "argument": argument}
