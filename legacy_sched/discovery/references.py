"""Matches a path or a ConfigMap that a flag or a configuration names to one of the inputs."""

import os
import posixpath
import re
import shlex

from attrs import frozen

from legacy_sched.config.v1alpha1 import POLICY_KEY, PolicySource
from legacy_sched.discovery import shell
from legacy_sched.discovery.config_source import ConfigSource, scheduler_names
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Place, error_finding
from legacy_sched.policy.options import SYSTEM_NAMESPACE

_NAME_IN_SCRIPT = re.compile(r"""schedulerName:[ \t"'\\]*([a-z0-9][-\w.]*+)(?![${])""")


@frozen
class Reference:
    """A reference to a file if `path` is set, and otherwise to a ConfigMap."""

    is_to_policy: bool
    launch: Launch
    place: Place
    path: str = ""
    config_map: str = ""
    namespace: str = ""
    # The configuration that contains the reference; None if the reference is a flag.
    holder: ConfigSource | None = None

    @classmethod
    def to_policy(
        cls, source: PolicySource, launch: Launch, place: Place, holder: ConfigSource | None
    ) -> "Reference":
        if source.file or not source.config_map:
            return cls(True, launch, place, source.file or "", holder=holder)
        name, namespace = source.config_map.name, source.config_map.namespace or SYSTEM_NAMESPACE
        return cls(True, launch, place, "", name, namespace, holder)

    def __str__(self) -> str:
        if not self.is_to_policy:
            return unmask(f"the configuration {self.path}")
        if self.path:
            return unmask(f"the Policy {self.path}")
        return unmask(f"the Policy in the ConfigMap {self.namespace}/{self.config_map}")

    @property
    def is_written_by_script(self) -> bool:
        if not self.is_to_policy:
            return self.launch.writes_config
        return bool(self.path) and shell.writes(self.launch.script, self.path)

    def match(self, candidates: list[ConfigSource]) -> ConfigSource | None:
        """The input that this reference names. The path is only compared, and never opened."""
        if self.is_written_by_script:
            return None
        if not self.path:
            return self._nearest(
                _under_key(candidates, self.config_map, self.namespace, POLICY_KEY)
            )
        config_map, inner = self.launch.mounted_at(self.path) or ("", self.path)
        if config_map:
            if held := _under_key(candidates, config_map, self.launch.namespace, inner):
                return self._nearest(held)
            candidates = [candidate for candidate in candidates if not candidate.key]
        if written := [candidate for candidate in candidates if candidate.path == inner]:
            carried = [one for one in written if one.carrier is self.launch.carrier]
            return self._nearest(carried or written)
        # A file that is known to be written to another path is not this one, whatever its name.
        candidates = [one for one in candidates if not posixpath.isabs(one.path)]
        named = [
            candidate
            for candidate in candidates
            if candidate.file_name == posixpath.basename(inner)
        ]
        return self._nearest(
            [candidate for candidate in named if candidate.file == self.path] or named
        )

    def could_be(self, candidate: ConfigSource) -> bool:
        """Whether an input that this reference does not name may be paired with it anyway."""
        if not self.is_written_by_script:
            return True
        # A ConfigMap holds the script's input, and not the file that the script writes.
        if candidate.key:
            return False
        names = None if self.is_to_policy else _NAME_IN_SCRIPT.findall(self.launch.script)
        return not names or not set(names).isdisjoint(scheduler_names(candidate))

    def missing(self) -> Finding:
        if self.is_written_by_script:
            cause = f"{self} is written by a shell script when the container starts"
            next_step = (
                "Copy the file out of the pod, or write it by hand, and add it to the inputs."
            )
            return error_finding(Code.WRITTEN_BY_SCRIPT, self.place, cause, next_step)
        cause = f"{self} is not among the inputs"
        if (installer := self.launch.installer) and not self.launch.container.value:
            cause = (
                f"these {installer.name} settings only name {self}, which is not among the inputs"
            )
        next_step = "Add that file to the inputs; a path inside a manifest is never opened."
        if not self.path:
            name, namespace = map(shlex.quote, map(unmask, (self.config_map, self.namespace)))
            next_step = (
                f"Add it, with its key {POLICY_KEY}: "
                f"kubectl get configmap {name} -n {namespace} -o yaml"
            )
        elif not self.launch.container.value:
            name, key = self.launch.mounted_at(self.path) or ("", "")
            if name:
                next_step = f"Add the ConfigMap {unmask(name)}, with its key {key}."
        code = Code.MISSING_POLICY if self.is_to_policy else Code.MISSING_CONFIG
        return error_finding(code, self.place, cause, next_step)

    def _nearest(self, candidates: list[ConfigSource]) -> ConfigSource | None:
        """Of several that match, the one in the same ConfigMap, file or folder as the reference."""
        file = self.holder.file if self.holder else self.launch.file
        config_map = self.holder.config_map if self.holder else ""
        in_folder = [
            one for one in candidates if os.path.dirname(one.file) == os.path.dirname(file)
        ]
        in_file = [one for one in in_folder if one.file == file]
        in_config_map = [one for one in in_file if config_map and one.config_map == config_map]
        scopes = (candidates, in_config_map, in_file, in_folder)
        return next((scope[0] for scope in scopes if len(scope) == 1), None)


def _under_key(
    candidates: list[ConfigSource], name: str, namespace: str, key: str
) -> list[ConfigSource]:
    """The inputs under this key of this ConfigMap. An absent namespace matches any."""
    named = [
        candidate
        for candidate in candidates
        if (candidate.config_map, candidate.key) == (name, key)
    ]
    exact = [candidate for candidate in named if candidate.namespace == namespace]
    return exact or [candidate for candidate in named if not (candidate.namespace and namespace)]
