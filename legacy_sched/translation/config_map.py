"""The ConfigMap that `-o configmap` prints. It keeps the keys of an input of the same name."""

from typing import Any

from attrs import field, frozen

from legacy_sched.config.names import is_subdomain
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.templates import first_placeholder
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, parse
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.documents.text import numbered_names
from legacy_sched.documents.writing import to_yaml
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.policy.options import SYSTEM_NAMESPACE
from legacy_sched.translation.surroundings import object_name

LAST_APPLIED = "kubectl.kubernetes.io/last-applied-configuration"


@frozen
class ConfigMap:
    namespace: str
    name: str
    # The key of the new configuration.
    key: str
    # The ConfigMap of the same name among the inputs, if there is one.
    existing: Document = field(repr=False)

    def __str__(self) -> str:
        return f"{self.namespace}/{self.name}"

    def to_yaml(self, config_text: str) -> str:
        existing = self.existing
        if existing.at("immutable").value or first_placeholder(existing.value):
            what = "immutable" if existing.at("immutable").value else "an unrendered template"
            cause = f"the ConfigMap {self} is {what}, so a key cannot be added to it"
            next_step = "Give the new one a name of its own with --configmap NAMESPACE/NAME."
            raise InputError(
                error_finding(Code.BAD_NAME, existing.place(), cause, next_step, "configmap")
            )
        annotations = _mapping(existing, "metadata", "annotations")
        annotations.pop(LAST_APPLIED, None)
        metadata = {
            "name": self.name,
            "namespace": self.namespace,
            "labels": _mapping(existing, "metadata", "labels"),
            "annotations": annotations,
        }
        manifest = {
            "apiVersion": "v1",
            "kind": "ConfigMap",
            "metadata": _without_empty(metadata),
            "data": _mapping(existing, "data") | {self.key: config_text},
            "binaryData": _mapping(existing, "binaryData"),
        }
        return to_yaml(_without_empty(manifest))


def config_map_for(
    config: dict[str, Any], found: FoundScheduler, name: str | None, strict: bool = True
) -> ConfigMap:
    """`name` is `NAME` or `NAMESPACE/NAME`. With none, it is named after the first profile.

    Unless `strict`, the name may be a template's expression.
    """
    profile = text_at(Document(config), "profiles", 0, "schedulerName") or DEFAULT_SCHEDULER
    namespace, _, own = (name or object_name(profile, "-config")).rpartition("/")
    known = (one.namespace for one in (found.launch, found.config, found.policy) if one)
    namespace = namespace or next(filter(is_subdomain, known), SYSTEM_NAMESPACE)
    if (strict or "{" not in own) and not (is_subdomain(own) and is_subdomain(namespace)):
        cause, next_step = (
            f'"{name}" cannot name a ConfigMap',
            "Write NAMESPACE/NAME, in lower case.",
        )
        raise InputError(error_finding(Code.BAD_NAME, Place(), cause, next_step, "configmap"))
    named = {
        text_at(one, "metadata", "namespace"): one
        for one in found.config_maps
        if text_at(one, "metadata", "name") == own
    }
    # A manifest with no namespace goes wherever it is applied.
    existing = named.get(namespace) or named.get("") or Document(None)
    keys = (f"{stem}.yaml" for stem in numbered_names("config"))
    return ConfigMap(
        namespace, own, next(k for k in keys if _is_free(existing, k, config)), existing
    )


def _is_free(existing: Document, key: str, config: dict[str, Any]) -> bool:
    """Whether the key is unused or already holds `config`. Other content is kept for a rollback."""
    entry = existing.at("data", key)
    if not isinstance(entry.value, str):
        return entry.value is None and existing.at("binaryData", key).value is None
    try:
        return [document.value for document in parse(entry.embedded())] == [config]
    except InputError:
        return False


def _mapping(document: Document, *steps: str) -> dict[str, Any]:
    value = document.at(*steps).value
    return dict(value) if isinstance(value, dict) else {}


def _without_empty(mapping: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in mapping.items() if value}
