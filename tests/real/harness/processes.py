"""Child processes that do not outlive the tests."""

from __future__ import annotations

import contextlib
import ctypes
import http.client
import re
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self

from tests.real.harness.errors import HarnessError

START_SECONDS = 180.0
PR_SET_PDEATHSIG = 1


def bare_environment(folder: Path) -> dict[str, str]:
    """Inherits nothing, so that no proxy, KUBECONFIG or in-cluster address can leak in."""
    return {"HOME": str(folder), "TMPDIR": str(folder)}


class Child:
    """A process with its output in a file, stopped when the `with` block ends."""

    def __init__(self, command: Sequence[str | Path], folder: Path) -> None:
        self.name = Path(command[0]).name
        self.log_path = folder / f"{self.name}.log"
        self._command, self._folder = command, folder
        self.start()

    def start(self) -> None:
        """Called once by the constructor. Call it again only after `kill`."""
        command, folder = self._command, self._folder
        prctl = ctypes.CDLL(None).prctl if sys.platform == "linux" else None
        die_with_parent = (lambda: prctl(PR_SET_PDEATHSIG, signal.SIGKILL)) if prctl else None
        with self.log_path.open("wb") as log:
            self.process = subprocess.Popen(
                [str(part) for part in command],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                cwd=folder,
                env=bare_environment(folder),
                preexec_fn=die_with_parent,  # one system call, takes no lock
            )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.kill()

    def kill(self) -> None:
        self.process.kill()
        self.process.wait()

    @property
    def exited(self) -> bool:
        return self.process.poll() is not None

    def _log(self) -> str:
        return self.log_path.read_text(errors="replace")

    def complaint(self) -> str:
        """The log without routine lines, usage text and stack traces."""
        text = re.split(r"^(?:Usage:|goroutine \d+ )", self._log(), flags=re.MULTILINE)[0]
        # Neither of these says anything about the input, so they must not pass for a refusal.
        if "address already in use" in text:
            raise HarnessError(f"another process took the port chosen for {self.name}; run again")
        if self.process.returncode < 0:
            raise HarnessError(f"{self.name} was ended by signal {-self.process.returncode}")
        noise = re.compile(r"[IW]\d{4} |[0-9a-f]{8}  |\t| >$|$")
        lines = [line for line in text.splitlines() if not noise.match(line)]
        lines = [re.sub(r"^[EF]\d{4} [^\]]*\] ", "", line) for line in lines]
        return "\n".join(lines[-20:]) or f"{self.name} ended with status {self.process.returncode}"

    def wait_until(self, ready: Callable[[], object]) -> bool:
        """True once `ready` holds, False if the process ends first."""
        deadline = time.monotonic() + START_SECONDS
        while not self.exited:
            with contextlib.suppress(OSError, http.client.HTTPException):
                if ready():
                    return True
            if time.monotonic() > deadline:
                tail = self._log()[-2000:]
                raise HarnessError(f"{self.name} took over {START_SECONDS:.0f}s:\n{tail}")
            time.sleep(0.05)
        return False
