"""The first and last steps of a move: where to make the changes, and how to see that they work."""

from collections.abc import Iterator

from legacy_sched.checks.deployment import Deployment
from legacy_sched.checks.problem import Problem
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.installers import OPENSHIFT
from legacy_sched.documents.codes import Code
from legacy_sched.profiles.assembly import Profile


def installer(deployment: Deployment) -> Iterator[Problem]:
    used, place = deployment.launch.installer, deployment.launch.options.place
    if not (deployment.move and deployment.move.is_translated):
        return
    is_openshifts = any(name.startswith("openshift-") for name in _namespaces(deployment))
    if used is OPENSHIFT or (is_openshifts and not used):
        nearest = nearest_openshift_profile(deployment.profiles[0])
        yield Problem(
            Code.OPENSHIFT,
            "OpenShift's operator accepts no custom configuration for its own scheduler",
            note=f"On the Scheduler object, replace spec.policy with spec.profile: {nearest}, the "
            "nearest; or run a secondary scheduler.",
            place=place,
            data={"profile": nearest},
        )
    elif used:
        remedy = f"{used.name} sets up the scheduler, and would undo changes made elsewhere"
        yield Problem(Code.INSTALLER, remedy, note=used.where, place=place)


def nearest_openshift_profile(profile: Profile) -> str:
    if not profile.weights:
        return "NoScoring"
    return "HighNodeUtilization" if profile.packs else "LowNodeUtilization"


def _namespaces(deployment: Deployment) -> Iterator[str]:
    found = deployment.found
    yield from (found.launch.namespace, deployment.lease or "")
    yield from (source.namespace for source in (found.policy, found.config) if source)
    if found.config:
        yield text_at(found.config.document, "algorithmSource", "policy", "configMap", "namespace")


def confirm(deployment: Deployment) -> Iterator[Problem]:
    move = deployment.move
    if not (move and move.is_translated):
        return
    is_a_plain_file = not (move.prints_config_map or move.is_carried_out)
    note = "The file is not for kubectl apply." if is_a_plain_file else ""
    if not any(extender.holds_secrets for extender in deployment.settings.extenders):
        remedy = 'restart it with --v=2, and check the profile logged as "Using component config"'
        yield Problem(Code.CONFIRM, remedy, note=note)
        return
    verbosity = deployment.flags.get("v", "0")
    lower = "lower --v to 1, " if verbosity.isdecimal() and verbosity not in ("0", "1") else ""
    remedy = f"{lower}restart it, and check that a test pod gets a Scheduled event from it"
    secrets = (
        "The file holds an extender's credentials, which /configz and any log level above 1 show "
        "in full. Put a private key in a Secret, and name it in tlsConfig.keyFile."
    )
    yield Problem(Code.CONFIRM, remedy, note=f"{secrets} {note}".rstrip())
