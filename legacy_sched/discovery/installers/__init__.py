"""Installers' settings, as the flags and files that the installer would give the scheduler."""

from collections.abc import Callable, Hashable

from attrs import frozen

from legacy_sched.discovery.installer import Installer
from legacy_sched.discovery.installers import catalog, hosts, kubeadm, openshift, rancher, systemd
from legacy_sched.discovery.installers.catalog import KOPS as KOPS
from legacy_sched.discovery.installers.catalog import KUBEADM as KUBEADM
from legacy_sched.discovery.installers.catalog import OPENSHIFT as OPENSHIFT
from legacy_sched.discovery.installers.parts import InputFile, Reading
from legacy_sched.documents.document import Document


@frozen(eq=False)
class Reader:
    # More than one where the same form serves several.
    installers: tuple[Installer, ...]
    recognises: Callable[[Document], bool]
    # Takes all the InputFiles of one group.
    read: Callable[..., Reading]
    group: Callable[[InputFile], Hashable] = lambda file: file


# Those that write files come first, so that the later ones see those files with all the others.
READERS = (
    Reader((catalog.CLUSTER_API,), kubeadm.is_cluster_api, kubeadm.read_cluster_api),
    Reader((catalog.CLOUD_INIT,), hosts.is_cloud_init, hosts.read_cloud_init),
    Reader((catalog.KUBEADM,), kubeadm.is_kubeadm, kubeadm.read_kubeadm),
    Reader((catalog.KIND,), kubeadm.is_kind, kubeadm.read_kind),
    Reader(
        (catalog.KUBESPRAY,), kubeadm.is_kubespray, kubeadm.read_kubespray, kubeadm.inventory_of
    ),
    Reader(
        (catalog.K3S, catalog.RKE2),
        rancher.is_k3s_or_rke2,
        rancher.read_k3s_or_rke2,
        rancher.server_of,
    ),
    Reader((catalog.RKE,), rancher.is_rke, rancher.read_rke),
    Reader((catalog.TALOS,), hosts.is_talos, hosts.read_talos),
    Reader((catalog.TALOS_DOCUMENT,), hosts.is_talos_document, hosts.read_talos),
    Reader((catalog.KOPS,), hosts.is_kops, hosts.read_kops),
    Reader(
        (catalog.OPENSHIFT_ANSIBLE,),
        openshift.is_ansible,
        openshift.read_ansible,
        kubeadm.inventory_of,
    ),
    Reader((catalog.OPENSHIFT,), openshift.is_scheduler, openshift.read_scheduler),
    Reader(
        (catalog.SECONDARY_SCHEDULER,),
        openshift.is_secondary_scheduler,
        openshift.read_secondary_scheduler,
    ),
    Reader((catalog.SYSTEMD,), systemd.is_systemd, systemd.read_systemd, lambda _: "all together"),
)


def reader_of(document: Document) -> Reader | None:
    if not isinstance(document.value, dict):
        return None
    return next((reader for reader in READERS if reader.recognises(document)), None)
