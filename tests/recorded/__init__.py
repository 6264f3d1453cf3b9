"""Answers of the real schedulers to generated cases."""

import gzip
import json
from pathlib import Path

HERE = Path(__file__).parent


def themes(release):
    return sorted(path.name.removesuffix(".jsonl.gz") for path in (HERE / release).iterdir())


def cases(release, theme):
    with gzip.open(HERE / release / f"{theme}.jsonl.gz") as lines:
        return [json.loads(line) for line in lines]


def policies():
    return [json.loads(line) for line in (HERE / "v1.13-policies.jsonl").read_bytes().splitlines()]


def releases():
    return json.loads((HERE / "releases.json").read_text())


def comparable(decision):
    """Errors are worded differently from upstream's, so only their presence is compared."""
    return decision | {"error": decision["error"] is not None}
