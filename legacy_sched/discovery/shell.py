"""Just enough shell parsing to find the scheduler's command in `sh -c` text."""

import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby, pairwise, takewhile
from typing import Any

from legacy_sched.discovery.templates import placeholder, unmask
from legacy_sched.releases.flags import SWITCHES

_SHELLS = ("sh", "bash", "ash", "dash")
_TAKE_A_PATH = ("echo", "chmod", "cp", "mkdir", "cat", "cd", "touch")
_COMMAND_ENDS = {"&&", "||", ";", "|", "&"}
_COMMENT = re.compile(r"(?:^|\s)#.*$", re.MULTILINE)
# A line that starts with a flag continues the one before, as YAML's folding would have it.
_CONTINUATION = re.compile(r"\\\n|\n(?=\s*-)")
_COMMAND = re.compile(rf"(?:{_CONTINUATION.pattern}|[^\n;&|])+")
_VARIABLE = re.compile(r"\$\((\w+)\)|\$\{(\w+)\}|\$([A-Za-z_]\w*)")


def script_in(words: Sequence[str]) -> str:
    """The text after `sh -c`; empty for any other command."""
    if not words or posixpath.basename(words[0]) not in _SHELLS:
        return ""
    return next((text for flag, text in pairwise(words) if re.fullmatch(r"-\w*c\w*", flag)), "")


def main_command(script: str) -> list[str]:
    """The script's command that runs the scheduler, or else its last command."""
    commands = list(_commands(script))
    return next(filter(runs_scheduler, commands), commands[-1] if commands else [])


def is_one_command(script: str) -> bool:
    """Whether the script only starts one program, apart from `set` and a pipe to `tee`."""
    return sum(words[0] not in ("set", "tee") for words in _commands(script)) == 1


def span_of_main_command(script: str) -> tuple[int, int]:
    """Where the text of `main_command` starts and ends."""
    spans = [found.span() for found in _COMMAND.finditer(script) if found[0].strip()]
    running = (span for span in spans if runs_scheduler(main_command(script[slice(*span)])))
    return next(running, spans[-1] if spans else (0, 0))


def before_redirection(words: list[str]) -> list[str]:
    end = next((n for n, word in enumerate(words) if word.startswith(("<", ">", "&>"))), None)
    if end is None:
        return words
    # The 2 of `2>log` is a word of its own by now, just like that of `--v 2 >log`.
    flag, last = ["", "", *words[:end]][-2:]
    is_a_value = _awaits_value(flag) and flag.lstrip("-") not in SWITCHES
    return words[: end - 1 if last.isdigit() and not is_a_value else end]


def runs_scheduler(words: Sequence[str]) -> bool:
    before_flags = takewhile(lambda word: word[:1] not in "-<>", words)
    programs = [posixpath.basename(word) for word in before_flags]
    if programs and programs[0] in _TAKE_A_PATH:
        return False
    by_hyperkube = programs[-2:] == ["hyperkube", "scheduler"] or programs == ["scheduler"]
    return by_hyperkube or "kube-scheduler" in programs


def first_argument(words: Sequence[str]) -> int:
    """Where the scheduler's own words begin. A wrapper before it may have flags of its own."""
    named = (n for n, word in enumerate(words) if word == "kube-scheduler" or _is_its_path(word))
    start = next((n for n in named if not (n and _awaits_value(words[n - 1]))), 0)
    return next((n for n in range(start, len(words)) if words[n].startswith("-")), len(words))


def _is_its_path(word: str) -> bool:
    return word.endswith("/kube-scheduler") and not word.startswith("-")


def _awaits_value(word: str) -> bool:
    return word.startswith("-") and "=" not in word and word != "--"


def writes(script: str, path: str) -> bool:
    name = re.escape(posixpath.basename(path))
    return (
        re.search(rf"""(?:>|\btee\s)\s*(?:-a\s+)?\S*{name}["']?(?![^\s;&|])""", script) is not None
    )


def expand(word: str, values: Mapping[str, Any], in_shell: bool) -> str:
    """Fill in the container's own variables, and mask those whose value is not in the manifest."""

    def value_of(found: re.Match[str]) -> str:
        if found[3] and not in_shell:  # Kubernetes itself knows only $(NAME)
            return found[0]
        value = values.get(found[1] or found[2] or found[3])
        return value if isinstance(value, str) else placeholder(found[0])

    # `${NAME}` was masked as a template's placeholder, but here it is the shell's own.
    written = unmask(word)
    if in_shell and "{{" not in written and "${" not in _VARIABLE.sub("", written):
        word = written
    return _VARIABLE.sub(value_of, word)


def _commands(script: str) -> Iterator[list[str]]:
    for line in _CONTINUATION.sub(" ", _COMMENT.sub("", script)).split("\n"):
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|<>")
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            words = list(lexer)
        except ValueError:  # part of a quoted text of several lines
            words = line.split()
        runs = groupby(words, key=_COMMAND_ENDS.__contains__)
        yield from (list(run) for is_end, run in runs if not is_end)
