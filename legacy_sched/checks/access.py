"""What the roles and bindings among the inputs allow a scheduler's service account."""

from attrs import frozen

from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.templates import first_placeholder
from legacy_sched.documents.document import Document
from legacy_sched.releases.permissions import AUTHENTICATION_READER, SCHEDULER_ROLE, VOLUME_ROLE

_BUILT_IN = (SCHEDULER_ROLE, VOLUME_ROLE, AUTHENTICATION_READER, "cluster-admin")


@frozen
class _Bound:
    binding: Document
    role: str
    # The namespace in which it holds: None for every one, and "" if the manifest leaves it open.
    namespace: str | None
    # None if the role is not among the inputs.
    rules: tuple[Document, ...] | None

    def holds_in(self, namespace: str | None) -> bool:
        return self.namespace is None or (
            namespace is not None and self.namespace in ("", namespace)
        )


@frozen
class Access:
    account: str
    bound: tuple[_Bound, ...]

    @property
    def is_known(self) -> bool:
        """False if there is no binding, or one to a role whose rules we cannot see."""
        return bool(self.bound) and all(
            one.rules is not None or one.role in _BUILT_IN for one in self.bound
        )

    def has_role(self, role: str, namespace: str | None = None) -> bool:
        roles = (one.role for one in self.bound if one.holds_in(namespace))
        return not {role, "cluster-admin"}.isdisjoint(roles)

    def allows(
        self, verb: str, group: str, resource: str, namespace: str | None = None, name: str = ""
    ) -> bool:
        """By a role among the inputs. A namespace of None asks about the whole cluster."""
        asked = {"verbs": verb, "apiGroups": group, "resources": resource}
        return any(
            all(not {value, "*"}.isdisjoint(_texts(rule, key)) for key, value in asked.items())
            and name in (_texts(rule, "resourceNames") or [name])
            for one in self.bound
            if one.holds_in(namespace)
            for rule in one.rules or ()
        )


def access_of(found: FoundScheduler) -> Access:
    spec, namespace = found.launch.pod_spec, found.launch.namespace
    account = text_at(spec, "serviceAccountName") or text_at(spec, "serviceAccount")
    bindings = (one for one in found.bindings if _binds(one, account, namespace))
    return Access(account, tuple(_bound(binding, found) for binding in bindings))


def _binds(binding: Document, account: str, namespace: str) -> bool:
    for subject in binding.entries("subjects"):
        kind, name, where = (text_at(subject, key) for key in ("kind", "name", "namespace"))
        is_here = not (where and namespace) or where == namespace
        if (kind, name) == ("ServiceAccount", account) and is_here:
            return True
        if (kind, name) == ("User", f"system:serviceaccount:{namespace}:{account}"):
            return True
    return False


def _bound(binding: Document, found: FoundScheduler) -> _Bound:
    name, kind = text_at(binding, "roleRef", "name"), text_at(binding, "roleRef", "kind")
    is_local = text_at(binding, "kind") == "RoleBinding"
    roles = [
        role
        for role in found.roles
        if text_at(role, "metadata", "name") == name and kind in ("", text_at(role, "kind"))
    ]
    # The rules of an aggregated role come from others, and those of a template are not all there.
    is_whole = roles and not any(
        role.at("aggregationRule").value or first_placeholder(role.at("rules").value)
        for role in roles
    )
    rules = tuple(rule for role in roles for rule in role.entries("rules")) if is_whole else None
    return _Bound(
        binding, name, text_at(binding, "metadata", "namespace") if is_local else None, rules
    )


def _texts(rule: Document, key: str) -> list[str]:
    return [text_at(item) for item in rule.entries(key)]
