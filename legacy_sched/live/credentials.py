"""Finding a cluster and its credentials, with the official client's loaders."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import QueueHandler
from pathlib import Path
from queue import SimpleQueue
from typing import Any
from urllib.parse import urlsplit

import yaml

from legacy_sched.documents.codes import Code
from legacy_sched.live.errors import ClusterError, extra_missing

_LOOPBACK = ("localhost", "127.0.0.1", "::1")


def load_configuration(kubeconfig: str | None, context: str | None) -> Any:
    """A `kubernetes.client.Configuration` for the cluster that kubectl would use."""
    try:
        from kubernetes import client, config
    except ImportError:
        cause = "reading a live cluster needs the Kubernetes client, which is not installed"
        raise extra_missing(cause) from None

    configuration = client.Configuration()
    configuration.host = ""  # the default is localhost, which a kubeconfig with no server keeps
    inherited_proxy = configuration.proxy
    if files := _kubeconfig_files(kubeconfig):
        source = os.pathsep.join(files)
        with failures_of(source):
            context = context or _current_context(files)
            config.load_kube_config(source, context, configuration, persist_config=False)
    elif os.environ.get("KUBERNETES_SERVICE_HOST") and not context:
        source = "the pod's service account"
        with failures_of(source):
            config.load_incluster_config(configuration)
    else:
        raise _no_cluster("there is no kubeconfig in $KUBECONFIG or at ~/.kube/config")
    if not configuration.host:
        raise _no_cluster(f"{source} gives no server for the context {context}")
    if "://" not in configuration.host:
        raise _no_cluster(f"the server {configuration.host} in {source} lacks its https://")
    if configuration.proxy == inherited_proxy and _is_loopback(configuration.host):
        configuration.proxy = None  # as in kubectl, $HTTPS_PROXY does not apply to these
    return configuration


@contextmanager
def failures_of(source: str) -> Iterator[None]:
    """Turn whatever the loaders raise or log into an error.

    They log the failure of a credential plugin to the root logger, and go on without credentials.
    """
    logged: SimpleQueue[logging.LogRecord] = SimpleQueue()
    handler = QueueHandler(logged)
    handler.addFilter(lambda record: record.module == "kube_config")
    logging.root.addHandler(handler)
    try:
        yield
    except yaml.YAMLError:  # its text quotes the file, which holds credentials
        raise _no_cluster(f"{source} cannot be used: it is not valid YAML") from None
    except Exception as error:  # the loaders do not check the shape of what they read
        raise _no_cluster(f"{source} cannot be used: {error}") from None
    finally:
        logging.root.removeHandler(handler)
    if not logged.empty():
        cause = f"the credential plugin of {source} failed: {logged.get().getMessage()}"
        raise ClusterError(cause, "Log in again, so that `kubectl get nodes` works.")


def _kubeconfig_files(given: str | None) -> list[str]:
    if given is not None:
        if not os.path.isfile(given):
            raise _no_cluster(f"the kubeconfig {given} is not a file")
        return [given]
    paths = os.environ.get("KUBECONFIG") or os.path.expanduser("~/.kube/config")
    return [
        path for path in paths.split(os.pathsep) if os.path.isfile(path) and os.path.getsize(path)
    ]


def _current_context(files: list[str]) -> str:
    """kubectl takes it from the first file that sets it, while the loader would take the last."""
    for file in files:
        content = yaml.safe_load(Path(file).read_bytes())
        if not isinstance(content, dict):
            raise ValueError("it is not a kubeconfig")
        if name := content.get("current-context"):
            return str(name)
    raise ValueError("it has no current-context")


def _is_loopback(url: str) -> bool:
    with failures_of(f"the server {url}"):
        return urlsplit(url).hostname in _LOOPBACK


def _no_cluster(cause: str) -> ClusterError:
    next_step = "Name the cluster with --kubeconfig FILE and, if need be, --context NAME."
    return ClusterError(cause, next_step, Code.NO_CLUSTER)
