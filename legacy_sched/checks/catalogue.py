"""Every check, in the order in which a checklist gives their remedies."""

from collections.abc import Callable, Iterator

from legacy_sched.checks import command_line, container, files, leadership, roles, steps
from legacy_sched.checks.deployment import Deployment
from legacy_sched.checks.problem import Problem
from legacy_sched.documents.findings import Finding, Level

_CHECKS: tuple[Callable[[Deployment], Iterator[Problem]], ...] = (
    steps.installer,
    container.version_skew,
    command_line.flags,
    command_line.gates,
    container.image,
    files.new_configuration,
    files.kubeconfig,
    files.tls_files,
    files.missing_files,
    files.unparsable,
    files.never_read,
    container.probes,
    leadership.election_flags,
    leadership.old_lock,
    leadership.shared_lease,
    roles.permissions,
    roles.authentication_reader,
    steps.confirm,
)


def problems_of(deployment: Deployment) -> list[Problem]:
    return [problem for check in _CHECKS for problem in check(deployment)]


def faults_of(deployment: Deployment) -> list[Finding]:
    """The errors and warnings of a deployment as it stands."""
    return [one.as_fault() for one in problems_of(deployment) if one.level is not Level.ACTION]


def checklist(deployment: Deployment) -> list[Finding]:
    return [problem.as_action() for problem in problems_of(deployment)]
