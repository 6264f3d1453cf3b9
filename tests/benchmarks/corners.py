"""Print how the time for each pod grows with the number of pods that wait for the same thing.

python -m tests.benchmarks.corners
"""

import time

import legacy_sched as ls
from legacy_sched import testing
from legacy_sched.testing import claim, node, persistent_volume, pod, storage_class
from tests.benchmarks.agreement import STOCK
from tests.benchmarks.measuring import SCHEDULERS, header, ms, row

NODES, FEW, MANY = 300, 300, 3_000


def nodes():
    return [node(f"n{number}", cpu=10, zone="abc"[number % 3]) for number in range(NODES)]


def preemptors(count):
    running = (pod(f"low-{n}", cpu=1, node=f"n{n % NODES}") for n in range(10 * NODES))
    return [*running, *(pod(f"high-{n}", cpu=1, priority=10) for n in range(count))]


def claimants(count):
    for name in map("data-{}".format, range(count)):
        yield from (claim(name, storage_class="disks"), pod(name, volumes=[name]))


def provisioned(count):
    return [storage_class("disks", provisioner="csi.example.com"), *claimants(count)]


def local(count):
    disks = (
        persistent_volume(f"disk-{n}", storage_class="disks", nodes=[f"n{n % NODES}"])
        for n in range(count)
    )
    by_hand = storage_class("disks", provisioner="kubernetes.io/no-provisioner")
    return [by_hand, *disks, *claimants(count)]


def per_pod(inputs, objects, **keywords):
    cluster, started = testing.cluster(*nodes(), *objects), time.process_time()
    result = ls.simulate(inputs, cluster, **keywords)
    assert not result.messages
    return (time.process_time() - started) / len(result.placements)


@testing.temporary_rules()
def per_member_of_a_gang(count):
    reserved = set()

    @ls.plugin("Gang")
    class Gang:
        def reserve(self, pod, node):
            reserved.add(pod.key)

        def permit(self, pod, node):
            return None if len(reserved) == count else ls.Wait(60)

    config = STOCK | {"profiles": [{"plugins": {"multiPoint": {"enabled": [{"name": "Gang"}]}}}]}
    return per_pod(config, [pod(f"member-{n}") for n in range(count)])


def growth(seconds_for):
    few, many = seconds_for(FEW), seconds_for(MANY)
    return f"{ms(many)}, {many / few:.1f} times"


def main():
    header(SCHEDULERS)
    against = f"{FEW} of them"
    for work, make in (
        ("pods that preempt at once", preemptors),
        ("claims to provision", provisioned),
        ("claims on as many local volumes", local),
    ):
        cells = (
            growth(lambda count: per_pod(inputs, make(count), **own))  # noqa: B023
            for inputs, own in SCHEDULERS.values()
        )
        row(f"Each of {MANY:,} {work}", "", against, *cells)
    row(f"Each of {MANY:,} pods at Permit", "", against, "", "", growth(per_member_of_a_gang))


if __name__ == "__main__":
    main()
