"""On newly drawn deployments, `check` says that a scheduler starts if its binary does.

For a thorough run, with LEGACY_SCHED_SEED for other draws than last time:

    LEGACY_SCHED_RELEASES=all LEGACY_SCHED_CASES=200 pytest -m real tests/real/test_starts.py
"""

import itertools
import random

import yaml

from legacy_sched import check
from tests.real.drawing.deployments import deployments, manifests
from tests.real.harness.binaries import BUILDS
from tests.real.harness.starting import why_not_started
from tests.real.test_differential import CASES, SEED


def test_check_knows_whether_the_real_scheduler_starts(release, tmp_path):
    path, wrong, started = tmp_path / "scheduler.yaml", [], 0
    draws = deployments(release, random.Random(f"{SEED} {release}"))
    for config, flags in itertools.islice(draws, CASES):
        path.write_text(yaml.safe_dump_all(manifests(BUILDS[release], config, flags)))
        complaint = why_not_started(release, flags, config and yaml.safe_dump(config))
        started += complaint is None
        if check(path, target=release).starts != (complaint is None):
            wrong.append(f"{flags} {config}: {complaint or 'it starts'}")
    print(f"{release}: {started} of {CASES} start, and check is wrong about {len(wrong)}")
    assert not wrong, "\n".join(wrong)
