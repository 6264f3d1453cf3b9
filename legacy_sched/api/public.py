"""Where each public name of the package lives."""

from legacy_sched.api.checking import Check as Check
from legacy_sched.api.checking import check as check
from legacy_sched.api.comparing import compare as compare
from legacy_sched.api.live import read_cluster as read_cluster
from legacy_sched.api.migrating import migrate as migrate
from legacy_sched.api.rules import describe_rules
from legacy_sched.api.running import explain as explain
from legacy_sched.api.running import load_scheduler as load_scheduler
from legacy_sched.api.running import simulate as simulate
from legacy_sched.api.scanning import Scan as Scan
from legacy_sched.api.scanning import scan as scan
from legacy_sched.api.translating import translate as translate
from legacy_sched.cluster.cluster import Cluster as Cluster
from legacy_sched.cluster.loading import load_cluster as load_cluster
from legacy_sched.comparison.result import Comparison as Comparison
from legacy_sched.discovery.found import FoundScheduler as FoundScheduler
from legacy_sched.discovery.selection import find_schedulers as find_schedulers
from legacy_sched.documents.errors import ConfigError as ConfigError
from legacy_sched.documents.errors import FitError as FitError
from legacy_sched.documents.errors import InputError as InputError
from legacy_sched.documents.errors import LegacySchedError as LegacySchedError
from legacy_sched.documents.errors import PolicyError as PolicyError
from legacy_sched.documents.errors import SchedulingError as SchedulingError
from legacy_sched.documents.findings import Finding as Finding
from legacy_sched.documents.findings import Level as Level
from legacy_sched.framework.plugin import Wait as Wait
from legacy_sched.framework.scheduler import FrameworkScheduler as FrameworkScheduler
from legacy_sched.legacy.cycle import PluginFactoryArgs as PluginFactoryArgs
from legacy_sched.legacy.factory import ConfigFactory as ConfigFactory
from legacy_sched.legacy.generic_scheduler import GenericScheduler as GenericScheduler
from legacy_sched.legacy.single_rules import run_predicate as run_predicate
from legacy_sched.legacy.single_rules import run_priority as run_priority
from legacy_sched.migration.result import Migration as Migration
from legacy_sched.objects.manifests import load_pod as load_pod
from legacy_sched.objects.nodes import Node as Node
from legacy_sched.objects.pods import Pod as Pod
from legacy_sched.objects.quantities import Quantity as Quantity
from legacy_sched.policy.feature_gates import apply_feature_gates as apply_feature_gates
from legacy_sched.policy.options import Options as Options
from legacy_sched.policy.providers import fit_predicate as fit_predicate
from legacy_sched.policy.providers import priority as priority
from legacy_sched.policy.providers import registry as registry
from legacy_sched.policy.registry import Registry as Registry
from legacy_sched.profiles.user_plugins import SKIP as SKIP
from legacy_sched.profiles.user_plugins import plugin as plugin
from legacy_sched.scheduling.admission import admit as admit
from legacy_sched.scheduling.cgroups import pod_cgroup as pod_cgroup
from legacy_sched.scheduling.decision import Decision as Decision
from legacy_sched.scheduling.scheduler import Scheduler as Scheduler
from legacy_sched.scheduling.user_rules import NodeInfo as NodeInfo
from legacy_sched.simulation.simulation import Simulation as Simulation
from legacy_sched.translation.result import Translation as Translation

rules = describe_rules
