"""Users' own plugins: plain classes, registered by name."""

from collections.abc import Callable
from enum import Enum
from typing import TypeVar

from attrs import frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.releases import targets
from legacy_sched.releases.release import DEFAULT_TARGET

C = TypeVar("C", bound=type)

_METHODS = {
    "preEnqueue": "pre_enqueue",
    "queueSort": "less",
    "preFilter": "pre_filter",
    "filter": "filter",
    "postFilter": "post_filter",
    "preScore": "pre_score",
    "score": "score",
    "reserve": "reserve",
    "permit": "permit",
    "preBind": "pre_bind",
    "bind": "bind",
    "postBind": "post_bind",
}


class Skip(Enum):
    SKIP = "skip"


# What `pre_filter`, `pre_score` or `bind` returns to take no part for this pod.
SKIP = Skip.SKIP


@frozen
class UserPlugin:
    name: str
    cls: type

    @property
    def points(self) -> tuple[str, ...]:
        return tuple(point for point, method in _METHODS.items() if hasattr(self.cls, method))


user_plugins: dict[str, UserPlugin] = {}


def plugin(name: str) -> Callable[[C], C]:
    """Register a class as a plugin. It can run at each point whose method it has."""
    if not (name and isinstance(name, str)):
        raise bad_plugin("plugin", "a plugin needs a name", 'Write @plugin("MyPlugin").')

    def register(cls: C) -> C:
        found = UserPlugin(name, cls)
        if name in targets.target_for(DEFAULT_TARGET).points:
            cause, next_step = f"{name} is a built-in plugin", "Choose another name."
        elif not found.points:
            cause = f"the plugin {name} implements no extension point"
            next_step = f"Give it one of the methods {', '.join(_METHODS.values())}."
        else:
            user_plugins[name] = found
            return cls
        raise bad_plugin(name, cause, next_step)

    return register


def bad_plugin(name: str, cause: str, next_step: str) -> ConfigError:
    return ConfigError(error_finding(Code.BAD_PLUGIN, Place(), cause, next_step, name))
