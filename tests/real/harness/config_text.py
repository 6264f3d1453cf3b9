"""Edit a configuration without repairing the mistakes that a scheduler should get to see."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from typing import Any

import yaml

from tests.real.harness.errors import HarnessError, Rejected
from tests.real.harness.loopback import LOOPBACK

LOCAL_URL = re.compile(rf"https?://{re.escape(LOOPBACK)}(:\d+)?(/.*)?")


def with_settings(text: str, settings: dict[str, Any]) -> str:
    root = _compose(text)
    _override(root, settings)
    root.flow_style = False
    return str(yaml.serialize(root))


def foreign_urls(text: str) -> set[str]:
    """Extender addresses that are not on 127.0.0.1."""
    urls = {url for key, url in _entries(text) if key == "urlprefix" and isinstance(url, str)}
    return {url for url in urls if url and not LOCAL_URL.fullmatch(url)}


def require_local_extenders(text: str) -> None:
    if foreign := foreign_urls(text):
        raise HarnessError(f"extenders must be on {LOOPBACK}: {sorted(foreign)}")
    if any(key == "algorithmsource" for key, _ in _entries(text)):
        raise HarnessError("algorithmSource may lead to a Policy whose extenders were not checked")


def mask_urls(text: str, port: int) -> tuple[str, dict[str, str]]:
    """Point foreign extenders at a port of ours. Also returns stand-in -> original."""
    originals: dict[str, str] = {}
    for number, url in enumerate(sorted(foreign_urls(text), key=len, reverse=True)):
        stand_in = f"http://{LOOPBACK}:{port}/masked-{number}-url"
        originals[stand_in] = url
        text = re.sub(rf"""(?<=["'\s]){re.escape(url)}(?=["'\s,}}]|$)""", stand_in, text)
    if left := foreign_urls(text):
        raise HarnessError(f"write these extender URLs without escapes: {sorted(left)}")
    return text, originals


def _compose(text: str) -> yaml.MappingNode:
    """Parse to a node tree, which unlike a dict keeps the duplicate keys a scheduler may refuse."""
    try:
        if text.lstrip().startswith("{"):  # schedulers take this for JSON, never for YAML
            json.loads(text)
            # JSON allows tabs and line breaks where YAML does not.
            text = re.sub(r'("(?:\\.|[^"\\])*")|\s+', lambda match: match[1] or " ", text)
        root = next(yaml.compose_all(text, Loader=yaml.SafeLoader), None)
    except (ValueError, yaml.YAMLError) as error:
        raise Rejected(f"malformed, so the scheduler was not asked: {error}") from error
    if not isinstance(root, yaml.MappingNode):
        raise Rejected("not a mapping, so the scheduler was not asked")
    return root


def _override(mapping: yaml.MappingNode, settings: dict[str, Any]) -> None:
    for key, value in settings.items():
        old = [node for name, node in mapping.value if name.value == key]
        if isinstance(value, dict) and old and isinstance(old[-1], yaml.MappingNode):
            _override(old[-1], value)
            continue
        mapping.value = [pair for pair in mapping.value if pair[0].value != key]
        mapping.value += _compose(yaml.safe_dump({key: value})).value


def _entries(text: str) -> Iterator[tuple[str, Any]]:
    """Every key, in lower case, with its raw value, at any depth."""
    todo: list[yaml.Node] = [_compose(text)]
    seen: set[int] = set()
    while todo:
        node = todo.pop()
        if id(node) in seen:  # an alias can make a cycle
            continue
        seen.add(id(node))
        if isinstance(node, yaml.SequenceNode):
            todo += node.value
        elif isinstance(node, yaml.MappingNode):
            for key, value in node.value:
                todo.append(value)
                yield str(key.value).lower(), value.value
