"""Which releases the tests run on."""

import os

from tests.real.harness.binaries import BUILDS, minor


def releases(*usual: str) -> list[str]:
    """The releases named in LEGACY_SCHED_RELEASES, where "all" is every one with a known build."""
    wanted = os.environ.get("LEGACY_SCHED_RELEASES", "").split() or list(usual)
    return list(BUILDS) if wanted == ["all"] else wanted


def targets() -> list[str]:
    """Those that a control plane is started for, and a translation tried on."""
    return [release for release in releases("1.22", "1.24", "1.34") if minor(release) >= 22]


def asked_releases() -> list[str]:
    """Those that the recorder asks. The usual ones run a Policy, both forms, and profiles."""
    return releases("1.17", "1.22", "1.34")
