"""Warnings about extenders that load, but whose calls would fail or go unprotected."""

from collections.abc import Iterator, Sequence
from urllib.parse import urlsplit

from legacy_sched.config.durations import Duration
from legacy_sched.config.extenders import Extender
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, Level

_SHORTEST_USEFUL, _LONGEST_USEFUL = Duration.parse("10ms"), Duration.parse("1h")


def extender_mistakes(extenders: Sequence[Extender], listed: Document) -> Iterator[Finding]:
    for number, extender in enumerate(extenders):
        for code, key, cause, advice in _mistakes(extender):
            yield Finding(
                code, Level.WARNING, extender.name, cause, advice, listed.place(number, key)
            )


def _mistakes(extender: Extender) -> Iterator[tuple[str, str, str, str]]:
    if problem := _url_problem(extender.url_prefix):
        cause = f'the urlPrefix "{extender.name}" {problem}'
        yield "malformed-url", "urlPrefix", cause, "Write it as http://HOST:PORT/PATH."
    timeout = extender.http_timeout
    if Duration() < timeout < _SHORTEST_USEFUL:
        cause = f"the timeout is {timeout}, too short for any call: a Policy counts nanoseconds"
        advice = (
            f"It is kept as it was. If you meant seconds, write {timeout.nanoseconds}s in the "
            "new file."
        )
        yield "tiny-timeout", "httpTimeout", cause, advice
    elif timeout > _LONGEST_USEFUL:
        cause = f"the timeout is {timeout}, and no pod is scheduled while a call hangs"
        yield "huge-timeout", "httpTimeout", cause, "Check its unit."
    verbs = (
        extender.filter_verb,
        extender.prioritize_verb,
        extender.preempt_verb,
        extender.bind_verb,
    )
    if not any(verbs):
        yield "no-verb", "urlPrefix", "this extender has no verb, so it is never called", "Add one."
    tls = extender.tls_config
    if extender.enable_https and not (tls and (tls.insecure or tls.ca_file or tls.ca_data)):
        cause = "with no CA, its HTTPS certificate goes unchecked"
        yield "unchecked-certificate", "urlPrefix", cause, "Set tlsConfig.caFile."


def _url_problem(text: str) -> str | None:
    try:
        url = urlsplit(text)
        if url.scheme not in ("http", "https"):
            return "does not start with http:// or https://"
        if not url.hostname or any(char.isspace() for char in text):
            return "has no host, or has a space in it"
        return "has an empty port" if url.port is None and url.netloc.endswith(":") else None
    except ValueError:
        return "has a malformed host or port"
