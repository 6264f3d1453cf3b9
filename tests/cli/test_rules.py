"""`rules`."""

import json

import pytest

import legacy_sched as ls
from legacy_sched.cli.main import main
from tests import recorded


def described(capsys, *words):
    assert main(["rules", *words, "-o", "json"]) == 0
    return json.loads(capsys.readouterr().out)["rules"]


def test_the_table_has_a_line_for_every_name_that_a_release_knew(capsys):
    assert main(["rules"]) == 0
    first_words = {line.split()[0] for line in capsys.readouterr().out.splitlines()}
    assert first_words >= recorded.releases()["name_history"].keys()


def test_one_rule_is_told_in_full(capsys):
    assert main(["rules", "checknodecondition"]) == 0
    out = capsys.readouterr().out
    assert "1.8 to 1.11, and 1.12 to 1.16 with TaintNodesByCondition=false" in out
    assert "TaintToleration, NodeUnschedulable" in out


def test_a_plugins_name_gives_the_rules_that_become_it(capsys):
    assert [rule["name"] for rule in described(capsys, "NodeName")] == [
        "GeneralPredicates",
        "HostName",
    ]


def test_a_users_rule_is_listed(capsys):
    ls.fit_predicate("HasRack", plugin="Racks")(lambda pod, node: [])
    (rule,) = described(capsys, "HasRack")
    assert (rule["kind"], rule["plugins"], rule["level"]) == ("predicate", ["Racks"], "kept")


@pytest.mark.parametrize(
    ("name", "meant"), [("PodFitsHost", "HostName"), ("EqualPriorty", "EqualPriority")]
)
def test_an_unknown_name_gets_the_likely_one(capsys, name, meant):
    assert main(["rules", name]) == 2
    out, err = capsys.readouterr()
    assert out == ""
    assert f"Did you mean {meant}?" in err


@pytest.mark.parametrize(
    ("name", "kind", "plugins"),
    [("NodeResourcesMostAllocated", "plugin", ["NodeResourcesFit"]), ("--port", "flag", [])],
)
def test_retired_plugins_and_removed_flags_are_known(capsys, name, kind, plugins):
    assert main(["rules", name, "-o", "json"]) == 0
    (rule,) = json.loads(capsys.readouterr().out)["rules"]
    assert (rule["name"], rule["kind"], rule["plugins"]) == (name, kind, plugins)
    assert rule["releases"] == "up to 1.22"
