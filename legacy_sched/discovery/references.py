"""A path or a ConfigMap that a manifest names, and the input that it stands for."""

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
    """To a file if it has a `path`, and else to a ConfigMap."""

    is_to_policy: bool
    launch: Launch
    place: Place
    path: str = ""
    config_map: str = ""
    namespace: str = ""
    # The configuration in which it stands, if it is not a flag.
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

    def match(self, pieces: list[ConfigSource]) -> ConfigSource | None:
        """The input that it names. A path is never opened."""
        if self.is_written_by_script:
            return None
        if not self.path:
            return self._nearest(_under_key(pieces, self.config_map, self.namespace, POLICY_KEY))
        config_map, inner = self.launch.mounted_at(self.path) or ("", self.path)
        if config_map:
            if held := _under_key(pieces, config_map, self.launch.namespace, inner):
                return self._nearest(held)
            pieces = [piece for piece in pieces if not piece.key]
        named = [piece for piece in pieces if piece.file_name == posixpath.basename(inner)]
        return self._nearest([piece for piece in named if piece.file == self.path] or named)

    def could_be(self, piece: ConfigSource) -> bool:
        """Whether an input that it does not name may be taken for it."""
        if not self.is_written_by_script:
            return True
        # What a ConfigMap holds is the script's raw material, and not what it makes of it.
        if piece.key:
            return False
        names = None if self.is_to_policy else _NAME_IN_SCRIPT.findall(self.launch.script)
        return not names or not set(names).isdisjoint(scheduler_names(piece))

    def missing(self) -> Finding:
        if self.is_written_by_script:
            cause = f"{self} is written by a shell script when the container starts"
            next_step = (
                "Copy it out of the pod, or write down what the script makes, and add that file."
            )
            return error_finding(Code.WRITTEN_BY_SCRIPT, self.place, cause, next_step)
        cause = f"{self} is not among the inputs"
        if installer := self.launch.installer:
            cause = f"these {installer} settings only name {self}, which is not among the inputs"
        next_step = "Add that file to the inputs; a path inside a manifest is never opened."
        if not self.path:
            name, namespace = map(shlex.quote, map(unmask, (self.config_map, self.namespace)))
            next_step = (
                f"Add it, with its key {POLICY_KEY}: "
                f"kubectl get configmap {name} -n {namespace} -o yaml"
            )
        code = Code.MISSING_POLICY if self.is_to_policy else Code.MISSING_CONFIG
        return error_finding(code, self.place, cause, next_step)

    def _nearest(self, pieces: list[ConfigSource]) -> ConfigSource | None:
        """Of several that match, the one in the same ConfigMap, file or folder as the reference."""
        file = self.holder.file if self.holder else self.launch.file
        config_map = self.holder.config_map if self.holder else ""
        in_folder = [p for p in pieces if os.path.dirname(p.file) == os.path.dirname(file)]
        in_file = [p for p in in_folder if p.file == file]
        in_config_map = [p for p in in_file if config_map and p.config_map == config_map]
        circles = (pieces, in_config_map, in_file, in_folder)
        return next((circle[0] for circle in circles if len(circle) == 1), None)


def _under_key(
    pieces: list[ConfigSource], name: str, namespace: str, key: str
) -> list[ConfigSource]:
    """A manifest with no namespace goes wherever it is applied."""
    named = [piece for piece in pieces if (piece.config_map, piece.key) == (name, key)]
    exact = [piece for piece in named if piece.namespace == namespace]
    return exact or [piece for piece in named if not (piece.namespace and namespace)]
