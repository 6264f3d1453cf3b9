"""Installers that describe whole machines: cloud-init, Talos and kops."""

from attrs import evolve

from legacy_sched.discovery.config_source import ConfigSource, text_at
from legacy_sched.discovery.installers import parts
from legacy_sched.discovery.installers.catalog import CLOUD_INIT, KOPS, TALOS, TALOS_DOCUMENT
from legacy_sched.discovery.installers.parts import InputFile, Reading
from legacy_sched.documents.document import Document
from legacy_sched.policy.options import SYSTEM_NAMESPACE

_TALOS_CONFIG = "/system/config/kubernetes/kube-scheduler/scheduler-config.yaml"
# The fields of kops's spec.kubeScheduler, by the flag that does the same.
_KOPS_FIELDS = {
    "kube-api-qps": ("qps",),
    "kube-api-burst": ("burst",),
    "profiling": ("enableProfiling",),
    "leader-elect": ("leaderElection", "leaderElect"),
    "leader-elect-lease-duration": ("leaderElection", "leaderElectLeaseDuration"),
    "leader-elect-renew-deadline": ("leaderElection", "leaderElectRenewDeadlineDuration"),
    "leader-elect-retry-period": ("leaderElection", "leaderElectRetryPeriod"),
    "leader-elect-resource-lock": ("leaderElection", "leaderElectResourceLock"),
    "leader-elect-resource-name": ("leaderElection", "leaderElectResourceName"),
    "leader-elect-resource-namespace": ("leaderElection", "leaderElectResourceNamespace"),
    "v": ("logLevel",),
}


def is_cloud_init(document: Document) -> bool:
    return isinstance(document.at("write_files").value, list)


def read_cloud_init(file: InputFile) -> Reading:
    return parts.written_files(CLOUD_INIT, file.document.at("write_files"))


def is_talos(document: Document) -> bool:
    scheduler = document.at("cluster", "scheduler").value
    is_machine = "machine" in document.value or not document.path  # a patch may have no machine
    keys = ("config", "extraArgs", "image")
    return is_machine and isinstance(scheduler, dict) and any(key in scheduler for key in keys)


def is_talos_document(document: Document) -> bool:
    header = text_at(document, "apiVersion"), text_at(document, "kind")
    return header == ("v1alpha1", "KubeSchedulerConfig")


def read_talos(file: InputFile) -> Reading:
    document, installer, scheduler = file.document, TALOS_DOCUMENT, file.document
    if not is_talos_document(document):
        installer, scheduler = TALOS, document.at("cluster", "scheduler")
    flags, config = scheduler.at("extraArgs"), scheduler.at("config")
    supplied = {"authentication-tolerate-lookup-failure": "false"}
    if isinstance(config.value, dict) and config.value:
        supplied["config"] = _TALOS_CONFIG
        # Talos overwrites the kind and the API version.
        config = evolve(config, value=config.value | parts.configuration_header())
        yield ConfigSource(config, path=_TALOS_CONFIG)
    words = parts.flag_words(flags)
    yield parts.launch_of(
        installer,
        document,
        flags,
        words,
        supplied,
        is_certain=bool(words) or "config" in supplied,
        warnings=tuple(
            parts.refusal(installer, one, f"the argument {name}", "Remove it: Talos sets it.")
            for one in flags.entries()
            if (name := str(one.path[-1])) == "config" or name.endswith("kubeconfig")
        ),
        named_image=text_at(scheduler, "image"),
        version=parts.tag_of(text_at(document, "cluster", "apiServer", "image")),
    )


def is_kops(document: Document) -> bool:
    is_cluster = text_at(document, "kind") in ("", "Cluster")
    return is_cluster and text_at(document, "apiVersion").startswith("kops")


def read_kops(file: InputFile) -> Reading:
    spec = file.document.at("spec")
    scheduler = spec.at("kubeScheduler")
    values = {flag: scheduler.at(*keys).value for flag, keys in _KOPS_FIELDS.items()}
    words = [parts.word(flag, value) for flag, value in values.items() if value is not None]
    words += parts.gate_words(scheduler.at("featureGates"))
    if scheduler.at("usePolicyConfigMap").value:
        words += ["--policy-configmap=scheduler-policy"]
        words += [f"--policy-configmap-namespace={SYSTEM_NAMESPACE}"]
    yield parts.launch_of(
        KOPS,
        file.document,
        scheduler,
        words,
        {"authentication-tolerate-lookup-failure": "false"},
        is_certain=bool(words) or scheduler.at("usePolicyConfigMap").value is not None,
        named_image=text_at(scheduler, "image"),
        version=text_at(spec, "kubernetesVersion"),
    )
