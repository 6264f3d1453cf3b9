"""Translate a Kubernetes scheduler Policy, run both schedulers offline, and compare them.

The names in `__all__`, here and in `legacy_sched.testing`, are the public interface. Everything
else is private.
"""

# ruff: noqa: F403, F405

from importlib import import_module
from typing import TYPE_CHECKING

__all__ = [
    "SKIP",
    "Check",
    "Cluster",
    "Comparison",
    "ConfigError",
    "ConfigFactory",
    "Decision",
    "Finding",
    "FitError",
    "FoundScheduler",
    "FrameworkScheduler",
    "GenericScheduler",
    "InputError",
    "LegacySchedError",
    "Level",
    "Migration",
    "Node",
    "NodeInfo",
    "Options",
    "PluginFactoryArgs",
    "Pod",
    "PolicyError",
    "Quantity",
    "Registry",
    "Scan",
    "Scheduler",
    "SchedulingError",
    "Simulation",
    "Translation",
    "Wait",
    "admit",
    "apply_feature_gates",
    "check",
    "compare",
    "explain",
    "find_schedulers",
    "fit_predicate",
    "load_cluster",
    "load_pod",
    "load_scheduler",
    "migrate",
    "plugin",
    "pod_cgroup",
    "priority",
    "read_cluster",
    "registry",
    "rules",
    "run_predicate",
    "run_priority",
    "scan",
    "simulate",
    "translate",
]

__version__ = "1.0.0"

if TYPE_CHECKING:
    from legacy_sched.api.public import *
else:

    def __getattr__(name: str) -> object:
        """The command imports this module too, and `translate` should not wait for NumPy."""
        if name not in __all__:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        value = globals()[name] = getattr(import_module("legacy_sched.api.public"), name)
        return value

    def __dir__() -> list[str]:
        return sorted({*globals(), *__all__})
