"""Runs the manual: each page's Python as one program, and each of its commands.

A command that should not exit 0 ends in a comment such as `# exit 1`.
"""

import re
import runpy
import shlex
import shutil
from pathlib import Path

import pytest

import legacy_sched as ls
from legacy_sched import testing
from legacy_sched.api.rules import describe_rules
from legacy_sched.cli.arguments import FLAGS
from legacy_sched.cli.main import main
from legacy_sched.documents.codes import Code
from legacy_sched.objects.base import DUMP_COMMAND

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
COMMAND = re.compile(r"^legacy-sched (.*?)(?: > (\S+))?(?: +# exit (\d))?$", re.MULTILINE)


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def commands(page):
    return COMMAND.findall("".join(blocks(page, "sh")).replace("\\\n", ""))


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.MULTILINE)
    return [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]


def manual(name):
    return (ROOT / "docs" / name).read_text()


@pytest.fixture
def fresh_clone(tmp_path, monkeypatch):
    shutil.copytree(ROOT / "policies", tmp_path / "policies")
    monkeypatch.chdir(tmp_path)


@pytest.mark.usefixtures("fresh_clone")
@pytest.mark.parametrize("page", [p for p in PAGES if commands(p)], ids=lambda page: page.name)
def test_the_commands_run(page, capsys):
    for arguments, output, status in commands(page):
        got, printed = main(shlex.split(arguments)), capsys.readouterr()
        assert got == int(status or 0), f"{arguments}\n{printed.err}"
        if output:
            Path(output).write_text(printed.out)


@pytest.mark.usefixtures("fresh_clone")
@pytest.mark.parametrize(
    "page", [p for p in PAGES if blocks(p, "python")], ids=lambda page: page.name
)
def test_the_python_runs(page):
    Path("example.py").write_text("\n".join(blocks(page, "python")))
    for name, value in runpy.run_path("example.py").items():
        if name.startswith("test_"):
            value()


def test_the_readme_shows_what_translate_really_prints(capsys):
    main(["translate", str(ROOT / "policies/bin-packing.json"), "--source", "1.22"])
    printed = " ".join(capsys.readouterr().err.split())
    assert " ".join(blocks(PAGES[0], "text")[0].split()) == printed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_rule_reference_follows_the_release_table():
    rows = {
        row.split("|")[1].strip(" `"): row
        for row in manual("rules.md").splitlines()
        if row.startswith("| `")
    }
    for rule in describe_rules():
        assert all(
            fact in rows[rule.name]
            for fact in (rule.meaning, rule.releases, rule.level, *rule.plugins)
        )


def test_every_flag_and_public_name_is_in_the_manual():
    assert [flag for flag, _, _ in FLAGS if f"`{flag}" not in manual("commands.md")] == []
    assert [name for name in ls.__all__ if f"`{name}" not in manual("library.md")] == []
    assert [name for name in testing.__all__ if f"`{name}" not in manual("testing.md")] == []
    assert DUMP_COMMAND in manual("simulation.md")


def test_the_list_of_findings_is_the_table_of_codes():
    first_cells = re.findall(r"^\| (`[^|]*)\|", manual("findings.md").split("\n## ", 1)[1], re.M)
    assert set(re.findall(r"`([\w-]+)`", "".join(first_cells))) == set(Code)


def test_every_code_is_given_somewhere():
    source = "".join(path.read_text() for path in (ROOT / "legacy_sched").rglob("*.py"))
    assert set(re.findall(r"\bCode\.([A-Z_]+)", source)) == {code.name for code in Code}
