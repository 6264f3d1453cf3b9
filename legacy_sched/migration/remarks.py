"""What the user must still do or know once the edits are made."""

import re
from collections.abc import Iterator, Sequence

from legacy_sched.checks.access import access_of
from legacy_sched.checks.command_line import discarded
from legacy_sched.checks.deployment import MAIN_LEASE, Deployment
from legacy_sched.checks.problem import ChangeFlags, Problem
from legacy_sched.discovery.installers import catalog
from legacy_sched.discovery.launches import Launch
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.migration import exports, workload
from legacy_sched.migration.edit_group import to_do

_UPGRADE_KUBEADM = "Apply the edited kubeadm-config, and run `kubeadm upgrade` on each host."
_FIRST_BOOT = "They are written only at first boot, so replace the machines or edit them alike."


def about_the_pod(deployment: Deployment, image: str | None) -> Iterator[Finding]:
    launch, place = deployment.launch, deployment.launch.options.place or Place()
    uses_token = launch.container.value and not deployment.settings.client_connection.kubeconfig
    has_own_lease = deployment.lease not in (None, MAIN_LEASE)
    if uses_token and has_own_lease and not access_of(deployment.found).account:
        message = "give it a service account of its own, and run this again"
        advice = f"It needs the Lease {deployment.lease}, and the default account is shared."
        yield to_do(Code.RBAC, message, advice, place)
    new_image = image or workload.new_image(launch, deployment.release) or ""
    loses_shell = new_image != launch.image and workload.has_no_shell(new_image)
    if loses_shell and re.search(r"[>|]\s*[/t]", launch.script):
        message = "the log now goes to the container's output, as no shell sends it to a file"
        advice = "Read it with `kubectl logs`."
        yield Finding(Code.SETTING_DROPPED, Level.WARNING, "log", message, advice, place)
    for refusal in discarded(deployment):
        name = refusal.gate or refusal.flag
        message = f"{name} is taken out, as {refusal.cause}"
        advice = "" if refusal.next_step == "Remove it." else refusal.next_step
        yield Finding(Code.SETTING_DROPPED, Level.WARNING, name, message, advice, place)


def last_steps(deployment: Deployment, problems: Sequence[Problem]) -> Iterator[Finding]:
    launch = deployment.launch
    if launch.installer or any(isinstance(one.change, ChangeFlags) for one in problems):
        yield from _for_the_installer(deployment)
    for one in (launch, *launch.copies):
        yield from _not_for_kubectl(one, launch)
    confirm = next((one for one in problems if one.code == Code.CONFIRM), None)
    check = confirm.remedy if confirm else "check that a test pod gets a Scheduled event"
    way_back = "To go back, revert the diff and apply the files again."
    if deployment.found.policy:
        way_back += " The Policy is still there."
    note = f"{confirm.note} {way_back}".lstrip() if confirm else way_back
    yield to_do(Code.CONFIRM, f"apply the edited files, {check}", note)


def _for_the_installer(deployment: Deployment) -> Iterator[Finding]:
    launch, release = deployment.launch, deployment.release
    installer, place = launch.installer, launch.options.place
    if installer is None:
        kubeconfig = deployment.settings.client_connection.kubeconfig
        if launch.container.value and kubeconfig == catalog.KUBEADM_KUBECONFIG:
            message = "if kubeadm wrote this pod, run this again with its settings as well"
            advice = "Its next upgrade writes the pod anew from kube-system/kubeadm-config."
            yield to_do(Code.INSTALLER, message, advice, place)
        return
    advice = installer.then or (_FIRST_BOOT if launch.carrier else "")
    holders = (one.owner.source.holder for one in (launch, *launch.copies))
    if any(holder and holder.path[-2:] == ("data", "ClusterConfiguration") for holder in holders):
        advice = _UPGRADE_KUBEADM
    if advice and launch.release != release and not launch.container.value:
        advice += f" Move the scheduler to {release} in the same step, as the file is for it."
    if advice:
        message = f"{installer.name} has yet to take the edited settings"
        yield to_do(Code.INSTALLER, message, advice, place)


def _not_for_kubectl(one: Launch, main: Launch) -> Iterator[Finding]:
    place, what = one.owner.place(), f"the {one.kind} {one.name}"
    if one.is_mirror_pod:
        message = f"make these edits in the manifest on the host, which {what} only mirrors"
        advice = "It is usually in /etc/kubernetes/manifests."
        yield from [to_do(Code.INSTALLER, message, advice, place)] if one is main else []
    elif (owner := exports.owner_of(one)) and not exports.can_be_left_out(one, main):
        advice = "Run this again with that among the inputs." if one is main else ""
        yield to_do(Code.INSTALLER, f"do not apply {what}, which {owner} makes", advice, place)
