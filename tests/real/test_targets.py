"""Each binary takes the fields, points and args that the tables of targets give its release."""

import yaml

from legacy_sched.config.modern import KIND
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import ConfigError
from legacy_sched.profiles.assembly import load
from legacy_sched.releases.release import Release
from legacy_sched.releases.targets import ARG_FIELDS, CONSTRAINT_FIELDS, FIELDS, GROUP, versions_of
from tests.real.drawing.deployments import SETTINGS_OF_SOME_RELEASES
from tests.real.harness import Rejected, accepts
from tests.real.harness.binaries import minor
from tests.real.harness.scheduler import LAST_WITH_PLAIN_HTTP


def complaint(function, *arguments):
    try:
        function(*arguments)
    except (ConfigError, Rejected) as error:
        return str(error)
    return None


def test_every_row_of_the_tables_is_tried():
    names = [*FIELDS, *CONSTRAINT_FIELDS, *(name for _, name in ARG_FIELDS)]
    assert [name for name in names if name not in " ".join(SETTINGS_OF_SOME_RELEASES)] == []


def test_a_setting_loads_if_the_binary_takes_it(release):
    wrong = {}
    for version in versions_of(Release(minor(release))):
        for setting in SETTINGS_OF_SOME_RELEASES:
            if "BindAddress" in setting and minor(release) <= LAST_WITH_PLAIN_HTTP:
                continue  # the harness replaces it
            text = f"apiVersion: {GROUP}/{version}\nkind: {KIND}\n{setting}\n"
            ours = complaint(load, Document(yaml.safe_load(text)), Release(minor(release)))
            theirs = complaint(accepts, release, text)
            if bool(ours) != bool(theirs):
                wrong[version, setting] = ours or theirs
    assert not wrong, "\n".join(f"{case}: {why}" for case, why in wrong.items())
