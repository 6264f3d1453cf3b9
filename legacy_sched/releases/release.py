"""A Kubernetes minor release."""

import re

from attrs import frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding

_VERSION = re.compile(r"v?1\.([0-9]{1,3})(?:[.+_-].*)?")
_RANGE = re.compile(r"v?1\.[0-9]+(?:-[0-9]+$|.*[^0-9]1\.[0-9]{2}|.*\.\.)")


@frozen(order=True, repr=False)
class Release:
    """`Release(13)` is 1.13."""

    minor: int

    @classmethod
    def find(cls, text: str) -> "Release | None":
        """The release in `1.29`, `v1.29.4` or `v1.29.4-eks-1`."""
        match = _VERSION.fullmatch(text.strip())
        return cls(int(match[1])) if match else None

    @classmethod
    def parse(cls, given: "str | Release", option: str) -> "Release":
        # A float is refused because 1.30 would arrive as 1.3.
        found = cls.find(given) if isinstance(given, str) else given
        if isinstance(given, str) and _RANGE.match(given.strip()):
            cause = f"{option} is {given!r}, which is a range and not one release"
            next_step = "Give one release, and run this once for each that you need."
            raise InputError(
                error_finding(Code.BAD_RELEASE, Place(), cause, next_step, subject=option)
            )
        if not isinstance(found, Release):
            cause = f"{option} is {given!r}, which is not a Kubernetes release"
            next_step = 'Write it as text, such as "1.22" or "v1.29.4".'
            raise InputError(
                error_finding(Code.BAD_RELEASE, Place(), cause, next_step, subject=option)
            )
        return found

    def __repr__(self) -> str:
        return f"1.{self.minor}"


@frozen(repr=False)
class Span:
    """The releases from one minor to another, both included."""

    first: int = 0
    last: int = 999

    def __contains__(self, release: Release) -> bool:
        return self.first <= release.minor <= self.last

    def __repr__(self) -> str:
        if self.last == Span().last:
            return f"1.{self.first} and later"
        return f"1.{self.first}" + (f" to 1.{self.last}" if self.last > self.first else "")


LEGACY_MODEL = Release(13)
LAST_WITH_POLICY = Release(22)
FIRST_TARGET = Release(22)
MODERN_MODEL = Release(34)
