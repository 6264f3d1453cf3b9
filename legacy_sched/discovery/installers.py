"""Installers' settings, as the flags that the installer would give the scheduler."""

from collections.abc import Iterator

from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.installer import Installer
from legacy_sched.discovery.launches import OWN_FLAGS, Launch
from legacy_sched.documents.document import Document
from legacy_sched.policy.options import SYSTEM_NAMESPACE, Options
from legacy_sched.releases.flags import parse_flags

_KUBEADM_ARGS = {
    "ClusterConfiguration": ("scheduler", "extraArgs"),
    "MasterConfiguration": ("schedulerExtraArgs",),
}


KUBEADM = Installer(
    "kubeadm",
    "Make them in scheduler.extraArgs and scheduler.extraVolumes.",
    "/etc/kubernetes/scheduler.conf",
)
KOPS = Installer(
    "kops",
    "Remove usePolicyConfigMap, and add the configuration with `kops create -f`.",
    supplies_kubeconfig=True,
    supplies_config_flag=True,
)
OPENSHIFT = Installer(
    "OpenShift", "Set spec.profile.", supplies_kubeconfig=True, supplies_config_flag=True
)


def launches_of_installer(document: Document) -> Iterator[Launch]:
    def launch(installer: Installer, part: Document, flags: dict[str, str]) -> Launch:
        return Launch(Options(flags, part.place()), document, installer=installer)

    kind, group = text_at(document, "kind"), text_at(document, "apiVersion").partition("/")[0]
    if kind in _KUBEADM_ARGS:
        part = document.at(*_KUBEADM_ARGS[kind])
        # kubeadm adds this flag by itself.
        flags = parse_flags(["--kubeconfig=/etc/kubernetes/scheduler.conf", *_as_words(part)])
        if flags.keys() & {*OWN_FLAGS, "config"}:
            yield launch(KUBEADM, part, flags)
    elif group.startswith("kops"):
        if (part := document.at("spec", "kubeScheduler", "usePolicyConfigMap")).value:
            yield launch(KOPS, part, _config_map_flags(SYSTEM_NAMESPACE, "scheduler-policy"))
    elif (group, kind) == ("config.openshift.io", "Scheduler"):
        part = document.at("spec", "policy", "name")
        if name := text_at(part):
            yield launch(OPENSHIFT, part, _config_map_flags("openshift-config", name))


def _as_words(extra_args: Document) -> Iterator[str]:
    """They are a mapping up to kubeadm's v1beta3, and then a list of names and values."""
    for entry in extra_args.entries():
        name, value = entry.path[-1], entry.value
        if isinstance(extra_args.value, list):
            name, value = text_at(entry, "name"), entry.at("value").value
        yield f"--{name}={value}"


def _config_map_flags(namespace: str, name: str) -> dict[str, str]:
    return {"policy-configmap": name, "policy-configmap-namespace": namespace}
