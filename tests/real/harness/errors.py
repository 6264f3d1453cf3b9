"""A scheduler's "no", kept apart from a failure to ask it."""


class Rejected(Exception):
    """The scheduler refused the configuration. The text is the scheduler's own."""


class HarnessError(Exception):
    """The question could not be put: bad usage, a failed install, a server that did not start."""


class MissingBinary(HarnessError):
    """A program is not in the cache, and there is nothing to install it with."""
