"""One HTTP call to an extender: no proxy, no redirects, a deadline, and a cap on the reply."""

import base64
import binascii
import http.client
import json
import socket
import ssl
import tempfile
import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from legacy_sched.config.extenders import Extender, TlsConfig
from legacy_sched.documents.errors import InputError, SchedulingError
from legacy_sched.documents.findings import Place, fault
from legacy_sched.documents.limits import MIB

# A reply may echo every node that it was sent, so the cap grows with the request.
REPLY_ALLOWANCE = 16 * MIB
REPLY_RATIO = 4


class Transport:
    def __init__(self, extender: Extender) -> None:
        self._extender = extender
        is_https = extender.url_prefix.lower().startswith("https:")
        self._context = _tls_context(extender) if is_https else None

    def post(self, verb: str, request: dict[str, Any]) -> Any:
        """The decoded reply. Raises SchedulingError, whose text holds nothing that was sent."""
        body = json.dumps(request).encode()
        try:
            return json.loads(self._exchange(verb, body))
        except TimeoutError:
            problem = f"no answer within {self._extender.timeout}"
        except (json.JSONDecodeError, UnicodeDecodeError, RecursionError):
            problem = "the reply is not JSON"
        except (ValueError, http.client.InvalidURL):
            problem = "the URL or the reply is malformed"
        except http.client.HTTPException:
            problem = "the reply is not HTTP, or is cut short"
        except (OSError, SchedulingError) as error:
            problem = getattr(error, "strerror", None) or str(error)
        raise SchedulingError(
            f"Failed {verb} with extender at URL {self._extender.name}, {problem}"
        )

    def _exchange(self, verb: str, body: bytes) -> bytes:
        url = urlsplit(f"{self._extender.url_prefix.rstrip('/')}/{verb}")
        if url.scheme not in ("http", "https") or not url.hostname:
            raise ValueError
        headers = {"Content-Type": "application/json", "Host": url.netloc.rpartition("@")[2]}
        if url.username:
            login = f"{unquote(url.username)}:{unquote(url.password or '')}"
            headers["Authorization"] = f"Basic {base64.b64encode(login.encode()).decode()}"
        seconds, port = self._extender.timeout.seconds, url.port or (443 if self._context else 80)
        timeout = min(seconds, threading.TIMEOUT_MAX) if seconds > 0 else None
        cap = REPLY_ALLOWANCE + REPLY_RATIO * len(body)
        with (
            socket.create_connection((url.hostname, port), timeout) as sock,
            _Deadline(sock, timeout),
            closing(http.client.HTTPConnection(url.hostname, port)) as connection,
        ):
            tls = self._extender.tls_config or TlsConfig()
            connection.sock = (
                self._context.wrap_socket(sock, server_hostname=tls.server_name or url.hostname)
                if self._context
                else sock
            )
            connection.request("POST", url.path + (url.query and f"?{url.query}"), body, headers)
            with connection.getresponse() as response:
                if response.status != http.HTTPStatus.OK:
                    raise SchedulingError(f"code {response.status}")
                reply = response.read(cap + 1)
        if len(reply) > cap:
            raise SchedulingError(f"the reply is larger than {cap // MIB} MiB")
        return reply


class _Deadline:
    """A socket's own timeout starts afresh with each byte, so a slow reply would outlast it."""

    def __init__(self, sock: socket.socket, seconds: float | None) -> None:
        self._sock, self._passed = sock.dup(), False
        self._timer = threading.Timer(seconds or threading.TIMEOUT_MAX, self._hang_up)

    def __enter__(self) -> None:
        self._timer.start()

    def __exit__(self, *_: object) -> None:
        self._timer.cancel()
        self._sock.close()
        if self._passed:
            raise TimeoutError

    def _hang_up(self) -> None:
        self._passed = True
        with suppress(OSError):
            self._sock.shutdown(socket.SHUT_RDWR)


def _tls_context(extender: Extender) -> ssl.SSLContext:
    tls = extender.tls_config or TlsConfig()
    pairs = (tls.ca_file, tls.ca_data), (tls.cert_file, tls.cert_data), (tls.key_file, tls.key_data)
    if missing := [file for file, data in pairs if file and not data]:
        cause = f"tlsConfig names {missing[0]}, and a path inside a manifest is never opened"
        next_step = "Add a file of that name to the inputs, or put its content in tlsConfig."
        raise InputError(fault("tls-file-missing", Place(), cause, next_step, extender.name))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    try:
        ca, cert, key = (base64.b64decode(data).decode() for _, data in pairs)
        # As upstream: enableHTTPS with no CA means that certificates go unchecked.
        if tls.insecure or (extender.enable_https and not ca):
            context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
        elif ca:
            context.load_verify_locations(cadata=ca)
        else:
            context.load_default_certs()
        if cert and key:
            with tempfile.TemporaryDirectory() as private:  # ssl reads a key only from a file
                (pem := Path(private, "client.pem")).write_text(f"{cert}\n{key}")
                context.load_cert_chain(pem, password="")
    except (binascii.Error, ValueError, ssl.SSLError):
        cause = f"a certificate or key in the tlsConfig of {extender.name} cannot be read"
        next_step = "Give each as PEM; the fields that end in Data take it in base64."
        raise InputError(fault("bad-tls", Place(), cause, next_step, extender.name)) from None
    return context
