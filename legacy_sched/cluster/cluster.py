"""The Cluster: the state that both schedulers read."""

from collections.abc import Iterable, Iterator, Mapping
from types import MappingProxyType
from typing import Any, TypeVar

from legacy_sched.cluster.inconsistencies import repeated_names, stray_pods
from legacy_sched.cluster.measures import claim_tag
from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.cluster.pod_index import PodIndex
from legacy_sched.cluster.query_cache import cached_query
from legacy_sched.cluster.stores import Store
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import as_document
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Place, error_finding
from legacy_sched.documents.text import counted, did_you_mean
from legacy_sched.documents.writing import to_yaml
from legacy_sched.objects.base import Namespaced, Object
from legacy_sched.objects.manifests import KINDS, AnyObject, load_pod, read_object, to_manifest
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.storage import (
    CSINode,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
    VolumeAttachment,
)

Kind = TypeVar("Kind", bound=Object)


class Cluster:
    """Nodes, pods and the objects around them.

    The public part is `nodes`, `pods`, `pending`, `findings`, `bind`, `unbind`, `apply`,
    `delete`, `copy` and `to_manifests`. The other members are internal, for the built-in rules.
    """

    def __init__(self, objects: Iterable[AnyObject] = ()) -> None:
        self._stores: dict[type[Object], Store[Any]] = {}
        self._pods: dict[str, Pod] = {}
        self._claims_on: dict[str, tuple[str, ...]] = {}  # by the name of their volume
        self.nominated: dict[str, Pod] = {}
        self.index = PodIndex()
        nodes: dict[str, Node] = {}
        pods: dict[str, Pod] = {}
        replaced: list[AnyObject] = []
        for found in objects:
            old: AnyObject | None
            if isinstance(found, Pod):
                old = pods.pop(key := found.key, None)  # a repeated pod moves to the end
                pods[key] = found
            elif isinstance(found, Node):
                old, nodes[found.name] = nodes.get(found.name), found
            else:
                old = self.of(type(found)).get(found.key)
                self._put_object(found)
            if old is not None and old != found:
                replaced.append(old)
        self.nodes = NodeTable(nodes.values())
        self.index = PodIndex(len(nodes))
        strays = [pod for pod in pods.values() if not self._put_pod(pod)]
        self.findings: tuple[Finding, ...] = (stray_pods(strays),) if strays else ()
        self.findings += (repeated_names(replaced),) if replaced else ()

    @property
    def pods(self) -> Mapping[str, Pod]:
        """Bound and pending pods by `namespace/name`."""
        return MappingProxyType(self._pods)

    @property
    def pending(self) -> list[Pod]:
        """The pods that have no node, in order of arrival."""
        return [pod for pod in self._pods.values() if not pod.node_name]

    def of(self, kind: type[Kind]) -> Store[Kind]:
        if kind not in self._stores:
            self._stores[kind] = Store()
        return self._stores[kind]

    def bind(self, pod: Pod | Mapping[str, Any], node: str) -> Pod:
        """Put the pod on the node, replacing any pod of the same name. No filter is run."""
        if node not in self.nodes.rows:
            cause = f'the cluster has no node "{node}"'
            next_step = did_you_mean(str(node), self.nodes.names) + "Name one of its nodes."
            raise InputError(
                error_finding(Code.UNKNOWN_NODE, Place(), cause, next_step, subject=str(node))
            )
        bound = load_pod(pod).on(node)
        self._put_pod(bound)
        return bound

    def unbind(self, pod: Pod | str) -> Pod:
        """Take a pod, given as itself or as `namespace/name`, off its node. It becomes pending."""
        pending = self.pod(pod if isinstance(pod, str) else pod.key).on("")
        self._put_pod(pending)
        return pending

    def pod(self, key: str) -> Pod:
        if key not in self._pods:
            name = "/" + key.rpartition("/")[2]
            close = [known for known in self._pods if name[:4] in known][:2000]
            namesakes = [known for known in self._pods if known.endswith(name)]
            hint = did_you_mean(key, namesakes, similarity=0) or did_you_mean(key, close)
            cause = f'the cluster has no pod "{key}" that is running or pending'
            next_step = hint + "Name it as NAMESPACE/NAME."
            raise InputError(
                error_finding(Code.UNKNOWN_POD, Place(), cause, next_step, subject=key)
            )
        return self._pods[key]

    def apply(self, given: AnyObject | Mapping[str, Any]) -> None:
        """Add an object, or replace the one of its kind and name."""
        found = given if isinstance(given, AnyObject) else read_object(as_document(given, "one"))
        if isinstance(found, Pod):
            if not self._put_pod(found):
                self.findings += (stray_pods([found]),)
        elif isinstance(found, Node):
            self.put_nodes([found])
        elif found is not None:
            self._put_object(found)

    def put_nodes(self, nodes: Iterable[Node]) -> None:
        by_name = {node.name: node for node in (*self.nodes, *nodes)}
        for _ in range(len(by_name) - len(self.nodes)):
            self.index.add_node()
        self.nodes = NodeTable(by_name.values())

    def find(self, kind: str, name: str, namespace: str = "default") -> AnyObject | None:
        cls = KINDS.get(kind)
        if cls is None:
            return None
        if issubclass(cls, Pod):
            return self._pods.get(f"{namespace}/{name}")
        if cls is Node:
            return self.nodes.get(name)
        return self.of(cls).get(f"{namespace}/{name}" if issubclass(cls, Namespaced) else name)

    def delete(self, kind: str, name: str, namespace: str = "default") -> AnyObject:
        """Remove an object and return it. Deleting a node also deletes its pods."""
        found = self.find(kind, name, namespace)
        if found is None:
            cause = f'the cluster has no {kind} "{name}"'
            next_step = "Check the kind, the name and the namespace."
            raise InputError(
                error_finding(Code.UNKNOWN_OBJECT, Place(), cause, next_step, subject=name)
            )
        if isinstance(found, Pod):
            self._drop_pod(found.key)
        elif isinstance(found, Node):
            row = self.nodes.rows[name]
            for key in list(self.index.on_node[row]):
                self._drop_pod(key)
            self.index.remove_node(row)
            self.nodes = NodeTable(node for node in self.nodes if node is not found)
        else:
            self.of(type(found)).remove(found.key)
            self._touch_users(found)
        return found

    def copy(self) -> "Cluster":
        """An independent copy: changing either cluster does not affect the other."""
        twin = Cluster()
        twin.nodes, twin.index, twin.findings = self.nodes, self.index.copy(), self.findings
        twin._stores = {kind: Store(store) for kind, store in self._stores.items()}
        twin._pods, twin.nominated = dict(self._pods), dict(self.nominated)
        twin._claims_on = dict(self._claims_on)
        return twin

    def objects(self) -> Iterator[AnyObject]:
        yield from self.nodes
        for kind in KINDS.values():
            yield from self._stores.get(kind, ()) if issubclass(kind, Object) else ()
        yield from self._pods.values()

    def to_manifests(self) -> list[dict[str, Any]]:
        """Short manifests, of the fields that schedulers read, which load as the same cluster."""
        return [to_manifest(found) for found in self.objects()]

    def __repr__(self) -> str:
        return f"<Cluster of {counted(len(self.nodes), 'node')}, {counted(len(self._pods), 'pod')}>"

    def _repr_pretty_(self, printer: Any, cycle: bool) -> None:
        """How Hypothesis prints a failing example."""
        printer.text("\n" + "---\n".join(map(to_yaml, self.to_manifests())))

    def _put_pod(self, pod: Pod) -> bool:
        """Add or replace a pod. Returns False if it is left out because its node is unknown."""
        key = pod.key
        if key in self._pods:
            self._drop_pod(key)
        if pod.finished:
            return True
        if pod.node_name:
            if (row := self.nodes.rows.get(pod.node_name)) is None:
                return False
            self.index.add(key, pod, row)
        elif pod.nominated_node_name:
            self.nominated[key] = pod
            self.index.number(pod.template)
        self._pods[key] = pod
        return True

    def _drop_pod(self, key: str) -> None:
        pod = self._pods.pop(key)
        self.nominated.pop(key, None)
        if pod.node_name:
            self.index.remove(key, self.nodes.rows[pod.node_name])

    def _put_object(self, found: Object) -> None:
        store = self.of(type(found))
        if old := store.get(found.key):
            self._touch_users(old)
        store.put(found)
        if isinstance(found, PersistentVolumeClaim) and (volume := found.spec.volume_name):
            self._claims_on[volume] = tuple({*self._claims_on.get(volume, ()), found.key})
        self._touch_users(found)

    def _touch_users(self, found: Object) -> None:
        """Invalidate the cached attachments of the nodes whose pods use this storage object."""
        if isinstance(found, StorageClass | CSINode | VolumeAttachment):
            self.index.forget()
        elif isinstance(found, PersistentVolume):
            if found.name in _attached_volumes(self.of(VolumeAttachment)):
                self.index.forget()
            for key in self._claims_on.get(found.name, ()):
                if claim := self.of(PersistentVolumeClaim).get(key):
                    self._touch_users(claim)
        elif isinstance(found, PersistentVolumeClaim):
            self.index.touch(self.index.rows_tagged(claim_tag(found.name)))
            # The claim of an ephemeral volume is named POD-VOLUME, and either may have dashes.
            key = found.key
            owners = (self._pods.get(key[:end]) for end, char in enumerate(key) if char == "-")
            self.index.touch(self.nodes.rows[p.node_name] for p in owners if p and p.node_name)


@cached_query
def _attached_volumes(attachments: Store[VolumeAttachment]) -> set[str]:
    return {attachment.volume_name for attachment in attachments}
