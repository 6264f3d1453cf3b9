"""kube-scheduler's command line, and what became of its flags."""

from collections.abc import Iterable

from legacy_sched.releases.release import Release

POLICY_FLAGS = (
    "policy-config-file",
    "policy-configmap",
    "policy-configmap-namespace",
    "use-legacy-policy-config",
)

# The flags whose value belongs in the configuration file, with its key there.
SETTINGS = {
    "scheduler-name": "schedulerName",
    "hard-pod-affinity-symmetric-weight": "hardPodAffinitySymmetricWeight",
    "failure-domains": "failureDomains",
    "profiling": "enableProfiling",
    "contention-profiling": "enableContentionProfiling",
    "kubeconfig": "clientConnection.kubeconfig",
    "kube-api-content-type": "clientConnection.contentType",
    "kube-api-qps": "clientConnection.qps",
    "kube-api-burst": "clientConnection.burst",
    "leader-elect": "leaderElection.leaderElect",
    "leader-elect-lease-duration": "leaderElection.leaseDuration",
    "leader-elect-renew-deadline": "leaderElection.renewDeadline",
    "leader-elect-retry-period": "leaderElection.retryPeriod",
    "leader-elect-resource-lock": "leaderElection.resourceLock",
    "leader-elect-resource-name": "leaderElection.resourceName",
    "leader-elect-resource-namespace": "leaderElection.resourceNamespace",
    "lock-object-name": "leaderElection.lockObjectName",
    "lock-object-namespace": "leaderElection.lockObjectNamespace",
}
NUMBERS = ("hard-pod-affinity-symmetric-weight", "kube-api-qps", "kube-api-burst")

_KLOG_SWITCHES = (
    "add-dir-header alsologtostderr logtostderr one-output skip-headers skip-log-headers"
)
_KLOG_VALUES = "log-backtrace-at log-dir log-file log-file-max-size stderrthreshold"

# These take a value only after `=`.
SWITCHES = {
    *_KLOG_SWITCHES.split(),
    "authentication-skip-lookup",
    "authentication-tolerate-lookup-failure",
    "contention-profiling",
    "experimental-logging-sanitization",
    "leader-elect",
    "permit-address-sharing",
    "permit-port-sharing",
    "profiling",
    "use-legacy-policy-config",
}

_LAST_RELEASE = {
    **dict.fromkeys(["algorithm-provider", "scheduler-name", "failure-domains"], 21),
    "hard-pod-affinity-symmetric-weight": 21,
    **dict.fromkeys([*POLICY_FLAGS, "address", "port"], 22),
    "experimental-logging-sanitization": 23,
    **dict.fromkeys(f"{_KLOG_SWITCHES} {_KLOG_VALUES}".split(), 25),
    **dict.fromkeys(["lock-object-name", "lock-object-namespace"], 25),
}


def is_gone(flag: str, release: Release) -> bool:
    """An unknown flag stops the scheduler."""
    return release.minor > _LAST_RELEASE.get(flag, release.minor)


def parse_flags(words: Iterable[str]) -> dict[str, str]:
    """Names without dashes, each with its last value. Words that are not flags are passed over."""
    flags: dict[str, str] = {}
    remaining = iter(words)
    for word in remaining:
        if not word.startswith("-") or not word.strip("-"):
            continue
        name, equals, value = word.lstrip("-").partition("=")
        if name[0:1] == "v" and name[1:].isdigit():
            name, equals, value = "v", "=", name[1:]
        name = name.replace("_", "-")
        if not equals:
            value = "true" if name in SWITCHES else next(remaining, "")
        if name == "feature-gates" and name in flags:  # this flag alone adds to its earlier value
            value = f"{flags[name]},{value}"
        flags[name] = value
    return flags
