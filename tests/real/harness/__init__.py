"""Real kube-scheduler, kube-apiserver, etcd and kubectl binaries, for use as oracles.

Everything started here listens on 127.0.0.1 only and talks only to what the tests started.
"""

from tests.real.harness.control_plane import ControlPlane, kubectl
from tests.real.harness.errors import HarnessError, MissingBinary, Rejected
from tests.real.harness.placement import Outcome, place
from tests.real.harness.recorder import Recorder, record
from tests.real.harness.scheduler import accepts

__all__ = [
    "ControlPlane",
    "HarnessError",
    "MissingBinary",
    "Outcome",
    "Recorder",
    "Rejected",
    "accepts",
    "kubectl",
    "place",
    "record",
]
