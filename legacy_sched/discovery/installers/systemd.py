"""systemd units, with their drop-ins and environment files."""

import posixpath
import re
import shlex
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve

from legacy_sched.discovery import shell
from legacy_sched.discovery.config_source import common_start, text_at
from legacy_sched.discovery.ini import ENVIRONMENT, SERVICE
from legacy_sched.discovery.installers import parts, rancher
from legacy_sched.discovery.installers.catalog import SYSTEMD
from legacy_sched.discovery.installers.parts import InputFile, Reading
from legacy_sched.discovery.launches import OWN_FLAGS, Launch
from legacy_sched.discovery.templates import placeholder
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import listing
from legacy_sched.releases.flags import parse_flags

# A lone $NAME is split into words, while ${NAME} stays within its word.
_LONE, _BRACED = re.compile(r"\$(\w+)"), re.compile(r"\$\{(\w+)\}")
_SERVER_FLAG = re.compile(rf"--{rancher.ARGUMENT}=(\S+)")


def is_systemd(document: Document) -> bool:
    return SERVICE in document.value or ENVIRONMENT in document.value


def read_systemd(*files: InputFile) -> Reading:
    units: dict[object, list[InputFile]] = defaultdict(list)
    for file in sorted(files, key=lambda one: (_is_drop_in(one), posixpath.basename(one.path))):
        if SERVICE in file.document.value:
            units[_unit_of(file, files)].append(file)
    environments = [one for one in files if ENVIRONMENT in one.document.value]
    for unit in units.values():
        yield from _launches(unit, environments)


def _is_drop_in(file: InputFile) -> bool:
    return posixpath.dirname(file.path).endswith(".service.d")


def _unit_of(file: InputFile, files: Sequence[InputFile]) -> object:
    if not _is_drop_in(file):
        return file
    unit = posixpath.dirname(file.path).removesuffix(".d")
    return _nearest(unit, file, files) or unit


def _nearest(path: str, to: InputFile, files: Sequence[InputFile]) -> InputFile | None:
    """The input that stands for a path on the host: the closest one with that file name."""

    def closeness(file: InputFile) -> tuple[bool, int, int]:
        steps = file.path.split("/")
        same_end = common_start(steps[::-1], path.split("/")[::-1])
        same_start = common_start(steps, to.path.split("/"))
        return file.holder.carrier is to.holder.carrier, same_end, same_start

    named = (one for one in files if posixpath.basename(one.path) == posixpath.basename(path))
    return max(named, key=closeness, default=None)


def _in_force(unit: Sequence[InputFile], key: str) -> list[Document]:
    """The values of a key. An empty one resets those before it."""
    values: list[Document] = []
    for file in unit:
        for entry in file.document.entries(SERVICE, key):
            values = [*values, entry] if entry.value else []
    return values


def _variables(
    unit: Sequence[InputFile], environments: Sequence[InputFile]
) -> tuple[dict[str, Document], list[str]]:
    """The unit's variables, and the paths of the environment files that the inputs lack."""
    variables, missing = {}, []
    for entry in _in_force(unit, "Environment"):
        for assignment in _split(entry.value):
            name, _, value = assignment.partition("=")
            variables[name] = evolve(entry, value=value)
    for entry in _in_force(unit, "EnvironmentFile"):
        path = entry.value.removeprefix("-")
        if file := _nearest(path, unit[0], environments):
            variables |= {str(one.path[-1]): one for one in file.document.entries(ENVIRONMENT)}
        else:
            missing.append(path)
    return variables, missing


def _launches(unit: Sequence[InputFile], environments: Sequence[InputFile]) -> Iterator[Launch]:
    variables, missing = _variables(unit, environments)
    for command in _in_force(unit, "ExecStart"):
        owner = next(one.document for one in unit if one.document.source is command.source)
        names = dict.fromkeys(re.findall(r"\$\{?(\w+)", command.value))
        used = [variables[name] for name in names if name in variables]
        words = _expanded(_split(command.value.lstrip("-@:+!")), variables, bool(missing))
        if any(rancher.ARGUMENT in word for word in words):
            yield _of_server(owner, command, words)
        elif (arguments := _scheduler_arguments(words)) is not None:
            # The flags that a migration changes stand where the Policy or configuration is named.
            holders = [one for one in (command, *used) if _names_a_file(text_at(one).split())]
            launch = parts.launch_of(
                SYSTEMD,
                owner,
                holders[0] if holders else command,
                arguments,
                is_certain=True,
                is_editable=len(holders) <= 1,
                other_parts=(*used, *(one.document for one in unit)),
            )
            unknown = [name for name in names if name not in variables] if missing else []
            yield _lacking(launch, unknown, missing) if unknown else launch


def _expanded(words: Sequence[str], variables: Mapping[str, Document], in_doubt: bool) -> list[str]:
    """`in_doubt` says that a variable which is not known may still have a value."""
    values = {name: text_at(one) for name, one in variables.items()}

    def value_of(found: re.Match[str]) -> str:
        is_in_a_flag = in_doubt and found[0] != found.string
        return values.get(found[1], placeholder(found[0]) if is_in_a_flag else "")

    expanded = []
    script = shell.script_in(words)
    for word in shell.before_redirection(shell.main_command(script)) if script else words:
        if lone := _LONE.fullmatch(word) or (script and _BRACED.fullmatch(word)):
            expanded += _split(values.get(lone[1], ""))
        elif word := _BRACED.sub(value_of, word):
            expanded.append(word)
    return expanded


def _split(text: str) -> list[str]:
    try:
        return shlex.split(text)
    except ValueError:  # a quote is not closed
        return text.split()


def _scheduler_arguments(words: Sequence[str]) -> Sequence[str] | None:
    """The words after the scheduler's program, which a wrapper such as `docker run` may precede."""
    for index, word in enumerate(words):
        before, name = words[index - 1] if index else "", posixpath.basename(word)
        is_program = name == "kube-scheduler" or (name == "scheduler" and "hyperkube" in before)
        if is_program and "=" not in word and before != "--name":
            return words[index + 1 :]
    is_a_fork = not OWN_FLAGS.isdisjoint(parse_flags(words)) and "descheduler" not in words[0]
    is_renamed = bool(words) and "kube-scheduler" in posixpath.basename(words[0])
    return words[1:] if is_a_fork or is_renamed else None


def _names_a_file(words: Sequence[str]) -> bool:
    return not {*OWN_FLAGS, "config"}.isdisjoint(parse_flags(words))


def _of_server(owner: Document, command: Document, words: Sequence[str]) -> Launch:
    """A unit that runs k3s or RKE2, with the scheduler's flags among its own."""
    joined = " ".join(words).replace(f"--{rancher.ARGUMENT} ", f"--{rancher.ARGUMENT}=")
    flags = parts.flag_words(evolve(command, value=_SERVER_FLAG.findall(joined)))
    data_dir = next(iter(re.findall(r"--data-dir[= ](\S+)", joined)), "")
    launch = rancher.server_launch(owner, command, flags, [words[0]], data_dir)
    return evolve(launch, is_editable=False)


def _lacking(launch: Launch, unknown: Sequence[str], missing: Sequence[str]) -> Launch:
    cause = (
        f"the flags in {listing([f'${name}' for name in unknown])} are not known, "
        f"as the inputs lack {listing(missing)}"
    )
    advice = "Add each EnvironmentFile to the inputs; a path inside a unit is never opened."
    place = launch.flag_list.place()
    finding = Finding(Code.MISSING_ENVIRONMENT, Level.WARNING, missing[0], cause, advice, place)
    if _names_a_file(launch.arguments):
        return evolve(launch, warnings=(finding,))
    return evolve(launch, errors=(evolve(finding, level=Level.ERROR),))
