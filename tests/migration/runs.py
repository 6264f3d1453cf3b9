"""Runs a migration in a folder, and holds it to the laws that every migration keeps."""

import subprocess
from contextlib import chdir
from pathlib import Path

from legacy_sched import check, migrate
from tests.discovery.manifests import write


def migrated(folder, files, **options):
    """Applies the diff with git, and gives the Migration."""
    write(folder / "in", files)
    with chdir(folder):
        result = migrate("in", **options)
        if diff := result.diff():
            subprocess.run(["git", "apply", "-"], input=diff.encode(), check=True)
        assert {name: Path(name).read_bytes().decode() for name in result.files} == result.files
    return result


def assert_finished(folder, result, **options):
    assert result.files and result.starts and "edit-by-hand" not in actions(result)
    answer = check(folder / "in", target=result.target)
    assert answer.error is None
    faults = {"rbac", "authentication-reader", "probes", "shared-lease", "not-mounted"}
    assert faults.isdisjoint(finding.code for finding in answer.findings)
    assert migrate(folder / "in", **options).files == {}


def actions(result):
    return [finding.code for finding in result.findings if finding.level == "action"]
