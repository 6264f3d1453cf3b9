"""The installers, and what each needs of a new configuration."""

from attrs import evolve

from legacy_sched.discovery.installer import FlagStyle, Installer, MountStyle

KUBEADM_KUBECONFIG = "/etc/kubernetes/scheduler.conf"
STATIC_POD = "kube-scheduler"

KUBEADM = Installer(
    "kubeadm",
    "Put the new file on each control-plane host. In the ClusterConfiguration, name it as config "
    "in scheduler.extraArgs and mount it in scheduler.extraVolumes. Make the same edit in the "
    "ConfigMap kube-system/kubeadm-config, which upgrades read.",
    KUBEADM_KUBECONFIG,
    flag_style=FlagStyle.MAP,
    mount_style=MountStyle.HOST_PATHS,
    workload=STATIC_POD,
)
KIND = evolve(
    KUBEADM,
    name="kind",
    where="Give each control-plane node the new file in extraMounts. In the ClusterConfiguration "
    "of kubeadmConfigPatches, name it as config in scheduler.extraArgs and mount it in "
    "scheduler.extraVolumes. Then create the cluster again.",
)
CLUSTER_API = evolve(
    KUBEADM,
    name="Cluster API",
    where="In kubeadmConfigSpec, add the new file to files. Under clusterConfiguration.scheduler, "
    "name it as config in extraArgs and mount it in extraVolumes. A template cannot be edited, "
    "so make a new one.",
)
# For a pod or a unit among the files that Cluster API writes, which kubeadm knows nothing of.
CLUSTER_API_FILES = Installer(
    "Cluster API", "These files are written from kubeadmConfigSpec.files, so make the edits there."
)
CLOUD_INIT = Installer(
    "cloud-init",
    "Make the edits in write_files, and add the new file there. cloud-init runs once, so "
    "machines that already exist must be replaced or edited by hand.",
)
KUBESPRAY = evolve(
    KUBEADM,
    name="kubespray",
    where="Put the profiles in kube_scheduler_profiles, the extenders in kube_scheduler_extenders, "
    "clientConnection in kube_scheduler_client_conn_extra_opts, leaderElection in the "
    "kube_scheduler_leader_elect_ variables and the other settings in "
    "kube_scheduler_config_extra_opts. Flags are in kube_kubeadm_scheduler_extra_args.",
    kubeconfig=None,
    supplies_kubeconfig=True,
    supplies_config_flag=True,
)
K3S = Installer(
    "k3s",
    "Put the new file on each server, add config=PATH to kube-scheduler-arg (usually in "
    "/etc/rancher/k3s/config.yaml), and restart k3s.",
    "/var/lib/rancher/k3s/server/cred/scheduler.kubeconfig",
    flag_style=FlagStyle.ASSIGNMENTS,
)
RKE2 = Installer(
    "RKE2",
    "Put the new file on each server, add config=PATH to kube-scheduler-arg (usually in "
    "/etc/rancher/rke2/config.yaml), and restart rke2-server, which mounts the file by itself.",
    "/var/lib/rancher/rke2/server/cred/scheduler.kubeconfig",
    flag_style=FlagStyle.ASSIGNMENTS,
    workload=STATIC_POD,
)
RKE = Installer(
    "RKE",
    "Put the new file on each control-plane host, name it as config in "
    "services.scheduler.extra_args, and run `rke up`. Outside /etc/kubernetes it also needs an "
    "entry in extra_binds.",
    "/etc/kubernetes/ssl/kubecfg-kube-scheduler.yaml",
    flag_style=FlagStyle.MAP,
    mount_style=MountStyle.BINDS,
)
TALOS = Installer(
    "Talos",
    "Put the new configuration, as a mapping, under cluster.scheduler.config of each "
    "control-plane machine. Flags are in cluster.scheduler.extraArgs, which may not have config.",
    supplies_kubeconfig=True,
    supplies_config_flag=True,
    flag_style=FlagStyle.MAP,
    workload=STATIC_POD,
)
TALOS_DOCUMENT = evolve(
    TALOS,
    where="Put the new configuration, as a mapping, under config in the KubeSchedulerConfig "
    "document. Flags are in its extraArgs, which may not have config.",
)
KOPS = Installer(
    "kops",
    "Delete usePolicyConfigMap from spec.kubeScheduler, as even false is refused. With kops 1.25 "
    "or later, add the new configuration after the Cluster as an object of its own, and give that "
    "file to `kops create -f`. Then run `kops update cluster --yes` and "
    "`kops rolling-update cluster --yes`.",
    supplies_kubeconfig=True,
    supplies_config_flag=True,
    workload=STATIC_POD,
)
OPENSHIFT_ANSIBLE = Installer(
    "openshift-ansible",
    "OpenShift 3 reads only a Policy. On OpenShift 4, set spec.profile of the Scheduler named "
    "cluster, or give the new file to the secondary scheduler operator.",
    supplies_kubeconfig=True,
    supplies_config_flag=True,
)
OPENSHIFT = Installer(
    "OpenShift",
    "In the Scheduler named cluster, remove spec.policy and set spec.profile. Only a secondary "
    "scheduler can run the new file itself.",
    supplies_kubeconfig=True,
    supplies_config_flag=True,
)
SECONDARY_SCHEDULER = Installer(
    "OpenShift's secondary scheduler operator",
    "Put the new file under the key config.yaml of the ConfigMap that spec.schedulerConfig names. "
    "The image in spec.schedulerImage must have /bin/kube-scheduler.",
    supplies_kubeconfig=True,
    supplies_config_flag=True,
    workload="secondary-scheduler",
    has_service_account=True,
)
SYSTEMD = Installer(
    "systemd",
    "Put the new file on the host, and change the flags in ExecStart= or in the variable that it "
    "uses. Then run `systemctl daemon-reload` and restart the unit.",
    flag_style=FlagStyle.UNIT_WORDS,
)
