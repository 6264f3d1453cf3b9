"""Translate a Kubernetes scheduler Policy, run both schedulers offline, and compare them.

The names in `__all__`, here and in `legacy_sched.testing`, are the public interface. Everything
else is private.
"""

from legacy_sched.api.checking import Check, check
from legacy_sched.api.comparing import compare
from legacy_sched.api.running import explain, load_scheduler, simulate
from legacy_sched.api.translating import translate
from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.loading import load_cluster
from legacy_sched.comparison.result import Comparison
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.selection import find_schedulers
from legacy_sched.documents.errors import (
    ConfigError,
    FitError,
    InputError,
    LegacySchedError,
    PolicyError,
    SchedulingError,
)
from legacy_sched.documents.findings import Finding
from legacy_sched.framework.admission import admit
from legacy_sched.framework.cgroups import pod_cgroup
from legacy_sched.framework.plugin import Wait
from legacy_sched.framework.registry import SKIP, plugin
from legacy_sched.framework.scheduler import FrameworkScheduler
from legacy_sched.legacy.factory import ConfigFactory
from legacy_sched.legacy.feature_gates import apply_feature_gates
from legacy_sched.legacy.generic_scheduler import GenericScheduler
from legacy_sched.legacy.options import Options
from legacy_sched.legacy.providers import fit_predicate, priority, registry
from legacy_sched.legacy.single_rules import run_predicate, run_priority
from legacy_sched.objects.manifests import load_pod
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.scheduling.decision import Decision
from legacy_sched.scheduling.user_rules import NodeInfo
from legacy_sched.simulation.simulation import Simulation
from legacy_sched.translation.result import Translation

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
    "Node",
    "NodeInfo",
    "Options",
    "Pod",
    "PolicyError",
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
    "plugin",
    "pod_cgroup",
    "priority",
    "registry",
    "run_predicate",
    "run_priority",
    "simulate",
    "translate",
]
