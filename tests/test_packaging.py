import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.packaging
ROOT = Path(__file__).parents[1]


def run(*command, cwd):
    return subprocess.run(
        list(map(str, command)), cwd=cwd, capture_output=True, text=True, check=True
    ).stdout


def wheel(folder):
    run(sys.executable, "-m", "pip", "wheel", "--no-deps", "-w", folder, ROOT, cwd=folder)
    return next(folder.glob("*.whl"))


def git_url(folder):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("origin", [wheel, git_url])
def test_it_runs_from_another_directory_in_a_new_environment(origin, tmp_path):
    run(sys.executable, "-m", "venv", "env", cwd=tmp_path)
    scripts, policies = tmp_path / "env" / "bin", ROOT / "policies"
    run(scripts / "pip", "install", origin(tmp_path), cwd=tmp_path)
    expected = (policies / "shell-flags.translated.yaml").read_text()
    for program in [scripts / "legacy-sched"], [scripts / "python", "-m", "legacy_sched"]:
        assert run(*program, "translate", policies / "shell-flags.yaml", cwd=tmp_path) == expected
    run(
        scripts / "legacy-sched",
        "compare",
        policies / "bin-packing.json",
        "--tries=5",
        "--report=out.html",
        cwd=tmp_path,
    )
    assert "<style>" in (tmp_path / "out.html").read_text()
    assert list((tmp_path / "env").glob("lib/*/site-packages/legacy_sched/py.typed"))
