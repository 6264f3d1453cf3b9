"""The small plugins that look at one thing about a node: cordon, name, taints, ports, images."""

from legacy_sched.cluster.columns import Scores
from legacy_sched.cluster.views import NodeView
from legacy_sched.framework.plugin import MAX_SCORE, Plugin
from legacy_sched.legacy.metadata import ports_of
from legacy_sched.objects.pods import Pod, PodSpec
from legacy_sched.scheduling import node_matching
from legacy_sched.scheduling.arithmetic import share_of_largest
from legacy_sched.scheduling.conflicts import HostPorts, host_ports, ports_taken
from legacy_sched.scheduling.filtering import Rejection, Steps


class NodeUnschedulable(Plugin):
    def filter(self, pod: Pod) -> Steps:
        cordoned = node_matching.cordoned(self.cluster.nodes, pod.spec.tolerations)
        yield Rejection("node(s) were unschedulable", cordoned)


class NodeName(Plugin):
    def filter(self, pod: Pod) -> Steps:
        if pod.node_name:
            others = ~self.cluster.nodes.named([pod.node_name])
            yield Rejection("node(s) didn't match the requested node name", others)


class TaintToleration(Plugin):
    def filter(self, pod: Pod) -> Steps:
        barring = node_matching.barring_taints(self.cluster.nodes, pod.spec.tolerations)
        for taint, nodes in barring.items():
            yield Rejection(f"node(s) had untolerated taint {{{taint.key}: {taint.value}}}", nodes)

    def score(self, pod: Pod, nodes: NodeView) -> Scores:
        untolerated = node_matching.soft_taint_counts(nodes.table, pod.spec.tolerations)
        return MAX_SCORE - share_of_largest(nodes.take(untolerated), MAX_SCORE)


class NodePorts(Plugin):
    def filter(self, pod: Pod) -> Steps:
        ports_in = _with_sidecar_ports if self.behaviour.counts_sidecar_ports else ports_of
        if ports := ports_in(pod.spec):
            yield ports_taken(ports, ports_in)


def _with_sidecar_ports(spec: PodSpec) -> HostPorts:
    return host_ports([*spec.containers, *(c for c in spec.init_containers if c.is_sidecar)])


class ImageLocality(Plugin):
    def score(self, pod: Pod, nodes: NodeView) -> Scores:
        if nodes.is_bare:
            return 0
        spec, behaviour = pod.spec, self.behaviour
        inits = spec.init_containers if behaviour.counts_init_container_images else ()
        images = [container.image for container in inits + spec.containers]
        if behaviour.counts_image_volumes:
            images += [volume.image for volume in spec.volumes if volume.image]
        caps = len(images) if behaviour.image_cap_grows_with_containers else 1
        return nodes.take(node_matching.image_locality(nodes.table, tuple(images), caps, MAX_SCORE))
