"""What a command that only reads may import. Its speed follows from this."""

import subprocess
import sys
from pathlib import Path

import pytest

POLICY = Path(__file__).parents[2] / "policies/bin-packing.json"
PROGRAM = """
import sys
from legacy_sched.cli.main import main
main(sys.argv[1:])
slow = {"numpy", "hypothesis", "rich", "jinja2", "kubernetes", "legacy_sched.cluster"}
print(sorted(slow & sys.modules.keys()))
"""


@pytest.mark.parametrize(
    "words", [("translate", POLICY), ("check", POLICY), ("scan", POLICY), ("rules",)]
)
def test_no_scheduler_is_loaded(words):
    printed = subprocess.check_output([sys.executable, "-c", PROGRAM, *words], text=True)
    assert printed.splitlines()[-1] == "[]"


def test_the_commands_that_run_a_scheduler_start_without_the_template_engine():
    program = "import sys, legacy_sched.cli.running; print('jinja2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "False"


def test_a_property_test_does_not_load_the_library_within_its_deadline():
    program = (
        "import sys, legacy_sched as ls, legacy_sched.testing as kit; before = set(sys.modules); "
        "ls.FrameworkScheduler(kit.cluster(kit.node())).explain(kit.pod()); "
        "print([name for name in sys.modules.keys() - before if name.startswith('legacy_sched')])"
    )
    assert subprocess.check_output([sys.executable, "-c", program], text=True).strip() == "[]"
