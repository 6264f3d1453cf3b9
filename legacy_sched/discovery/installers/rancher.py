"""k3s, RKE2 and RKE."""

import re
from collections.abc import Sequence

from attrs import evolve

from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.installer import Installer
from legacy_sched.discovery.installers import parts
from legacy_sched.discovery.installers.catalog import K3S, RKE, RKE2
from legacy_sched.discovery.installers.parts import InputFile, Reading
from legacy_sched.discovery.launches import Launch, Mount
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, Level

ARGUMENT = "kube-scheduler-arg"
_DROP_IN = re.compile(r"\.d/[^/]+$")
_ONLY_RKE2 = re.compile(r"rke2|^(?:cni|profile|kube-\S+-(?:extra-mount|extra-env|image)):", re.M)
_ONLY_K3S = re.compile(r"k3s|^(?:flannel-\S+|cluster-init|disable-network-policy):", re.M)


def is_k3s_or_rke2(document: Document) -> bool:
    return any(key in document.value for key in (ARGUMENT, f"{ARGUMENT}+", "data-dir"))


def server_of(file: InputFile) -> object:
    """config.yaml and the files in config.yaml.d are one server's."""
    return file if file.document.path else (file.holder.carrier, _DROP_IN.sub("", file.path))


def read_k3s_or_rke2(*files: InputFile) -> Reading:
    lists: list[tuple[Document, Document]] = []
    data_dir = ""
    for file in sorted(files, key=lambda one: one.path):
        document = file.document
        data_dir = text_at(document, "data-dir") or data_dir
        if ARGUMENT in document.value:
            lists = [(document, document.at(ARGUMENT))]
        if f"{ARGUMENT}+" in document.value:
            lists.append((document, document.at(f"{ARGUMENT}+")))
    if lists:
        words = [word for _, flags in lists for word in parts.flag_words(flags)]
        clues = [*(one.path for one in files), *(one.document.source.text for one in files)]
        launch = server_launch(*lists[-1], words, clues, data_dir)
        documents = tuple(one.document for one in files)
        yield evolve(launch, is_editable=len(lists) == 1, other_parts=documents)


def server_launch(
    owner: Document, flags: Document, words: Sequence[str], clues: Sequence[str], data_dir: str
) -> Launch:
    """`clues` are texts that may tell k3s from RKE2, the most telling first."""
    told = next(filter(None, map(_product_in, clues)), None)
    installer = told or K3S
    if data_dir:
        kubeconfig = f"{data_dir.rstrip('/')}/server/cred/scheduler.kubeconfig"
        installer = evolve(installer, kubeconfig=kubeconfig)
    launch = parts.launch_of(
        installer, owner, flags, words, {"kubeconfig": installer.kubeconfig or ""}
    )
    if told or data_dir:
        return launch
    cause = "nothing shows whether these settings are for k3s or RKE2, so k3s is assumed"
    advice = "For RKE2, whose kubeconfig has another path, add the comment `# rke2` to this file."
    assumed = Finding(Code.INSTALLER_ASSUMED, Level.WARNING, ARGUMENT, cause, advice, flags.place())
    return evolve(launch, warnings=(assumed,))


def _product_in(text: str) -> Installer | None:
    return RKE2 if _ONLY_RKE2.search(text) else K3S if _ONLY_K3S.search(text) else None


def is_rke(document: Document) -> bool:
    scheduler = document.at("services", "scheduler").value
    # A Compose file may have a service of this name too.
    keys = ("extra_args", "extra_args_array", "extra_binds")
    return isinstance(scheduler, dict) and any(key in scheduler for key in keys)


def read_rke(file: InputFile) -> Reading:
    scheduler = file.document.at("services", "scheduler")
    flags, binds = scheduler.at("extra_args"), scheduler.at("extra_binds")
    pairs = (text_at(one).split(":") for one in binds.entries())
    mounts = [Mount(pair[1], pair[0]) for pair in pairs if len(pair) > 1]
    yield parts.launch_of(
        RKE,
        file.document,
        flags,
        [*parts.flag_words(flags), *parts.flag_words(scheduler.at("extra_args_array"))],
        {"kubeconfig": RKE.kubeconfig or "", "leader-elect": "true"},
        version=text_at(file.document, "kubernetes_version"),
        mount_list=binds,
        mounts=(Mount("/etc/kubernetes", "/etc/kubernetes"), *mounts),
    )
