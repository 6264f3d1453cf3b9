"""The official images of kube-scheduler."""

from legacy_sched.releases.release import Release

OFFICIAL_IMAGE = "registry.k8s.io/kube-scheduler"
# Where Kubernetes has published its images.
OFFICIAL_REPOSITORIES = (
    *("registry.k8s.io", "k8s.gcr.io"),
    *("gcr.io/google_containers", "gcr.io/google-containers"),
)
# The newest patch known of each minor release. Up to 1.33 it is the last.
_NEWEST_PATCHES = (
    *("1.22.17", "1.23.17", "1.24.17", "1.25.16", "1.26.15", "1.27.16", "1.28.15", "1.29.14"),
    *("1.30.14", "1.31.14", "1.32.13", "1.33.13", "1.34.11", "1.35.6", "1.36.2"),
)


def image_tag(release: Release) -> str:
    if release.patch is not None:
        return f"v{release.with_patch}"
    newest = (one for one in _NEWEST_PATCHES if Release.find(one) == release)
    return f"v{next(newest, f'{release}.0')}"
