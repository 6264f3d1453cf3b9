"""Seeded damage to valid inputs, as parsed values and as bytes."""

import copy
import gzip

ODD_VALUES = [
    *(None, True, False, 0, -1, 1, 2, 101, 2**31 - 1, -(2**31), 2**31, 2**63 - 1, -(2**63), 2**64),
    *(0.5, -0.0, 1e300, float("nan"), float("inf")),
    *("", " ", "0", "-1", "x", "*", "a/b/c", "é\x00\x1b[31m\n", "\ud800", "9" * 70, "x" * 300),
    *("1e99", "8Ei", "9007199254740992", "1n", "-5s", "2562047h", "0001-01-01T00:00:00", "v1.999"),
    *("{{ .Values.x }}", "${X}", "{", '"', "--config", "--feature-gates=x", "http://[::1", "-"),
    *("List", "Pod", "Node", "Policy", "ConfigMap", "StatefulSet", "DaemonSet", "Job", "Role"),
    *("Gt", "NotIn", "Exists", "DoNotSchedule", "pods", "hugepages-2Mi", "Always", "Never"),
    *([], [None], [[]], [{}], [""], [1], {}, {"": None}, {"name": None}, {"kind": 1}, {"x": {}}),
]
ODD_BYTES = [
    *(bytes([byte]) for byte in b"\x00\xff\t\n\r \"'{}[],:#-&*!|>%?\\0"),
    *(b"\n---\n", b"\n...\n", b"&a ", b"*a ", b"<<: ", b"!!binary ", b"!!int ", b"//", b"/*"),
    *(b"{{", b"}}", b"{% if x %}", b"${X}", b"\\ud800", b"\xef\xbb\xbf", b"\xc2\x85", b"1e999"),
    *(b"\xe2\x80\xa8", b"9" * 99, b"[" * 200, b"null", b"0x_", b"? "),
]


def slots(value):
    """Each list or dict in the value, with each of its keys."""
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            yield from slots(value[key])


def mutate_value(random, original):
    value = copy.deepcopy(original)
    for _ in range(random.choice([1, 1, 2, 3])):
        if not (places := list(slots(value))):
            break
        (holder, key), (other, other_key) = random.choice(places), random.choice(places)
        alike = [odd for odd in ODD_VALUES if type(odd) is type(holder[key])]
        match random.randrange(8):
            case 0:
                del holder[key]
            case 1:
                holder[key] = copy.deepcopy(other[other_key])
            case 2 if isinstance(holder, list):
                holder.append(copy.deepcopy(holder[key]))
            case 2:
                holder[random.choice([key.upper(), str(other_key), ""])] = holder.pop(key)
            case 3 | 4 | 5:  # these get past the checks of types, and so reach further
                holder[key] = copy.deepcopy(random.choice(alike or ODD_VALUES))
            case _:
                holder[key] = copy.deepcopy(random.choice(ODD_VALUES))
    return value


def mutate_bytes(random, text):
    data = text.encode(random.choice(["utf-8"] * 9 + ["utf-16"]))
    if random.random() < 0.05:
        data = gzip.compress(data, mtime=0)
    for _ in range(random.choice([1, 1, 2, 3])):
        start = random.randrange(len(data) + 1)
        end = start + random.choice([0, 0, 1, 1, 5, 40])
        patch = random.choice([b"", data[start:end] * 2, *random.choices(ODD_BYTES, k=3)])
        data = data[:start] + patch + (data[end:] if random.random() < 0.95 else b"")
    return data
