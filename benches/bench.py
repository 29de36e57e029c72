"""Takes the time and peak memory of one piece of work, each time in a new process."""

import http.client
import multiprocessing
import re
import shutil
import statistics
import subprocess
from collections.abc import Callable, Mapping
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from scripts.harness import Job, Process, accepted, timed

from .data import Stack

# Work that takes less than this is repeated, for REPEAT_SECONDS or MOST_REPEATS times.
LONG_SECONDS = 0.5
REPEAT_SECONDS = 0.25
MOST_REPEATS = 25


@dataclass(frozen=True)
class Figure:
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{duration(self.seconds)}, {self.megabytes:,.0f} MB"


def duration(seconds: float) -> str:
    return f"{1000 * seconds:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def median_seconds(work: Callable[[], object]) -> float:
    first = timed(work)
    times: list[float] = []
    while first < LONG_SECONDS and sum(times) < REPEAT_SECONDS and len(times) < MOST_REPEATS:
        times.append(timed(work))
    return statistics.median(times or [first])


class Server(Process):
    """Keeps its connection open, as a client that cares about speed does."""

    @cached_property
    def connection(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port, timeout=600)

    def request(
        self,
        method: str,
        path: str,
        body: bytes | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> bytes:
        self.connection.request(method, path, body, dict(headers or {}))
        return accepted(self.connection).read()

    def fetch(self, job: Job, name: str) -> None:
        """Downloads a result and drops it. With `{n}` in its name, does so for every slice."""
        for n in range(job["slices"] if "{n}" in name else 1):
            self.connection.request("GET", f"/v1/jobs/{job['id']}/{name.format(n=n)}")
            reply = accepted(self.connection)
            while reply.read(1 << 20):
                pass


class Bench:
    def __init__(self, binary: Path, scratch: Path) -> None:
        self.binary, self.scratch = binary, scratch
        self.stacks: dict[Stack, Stack] = {}
        self.jobs: dict[tuple[Stack, str], Job] = {}
        self.sizes = {
            "tiny": self.stack(64, 64, 3, "--grain=16"),
            "usual": self.stack(750, 525, 11),
            "large": self.stack(2372, 1660, 11),
        }
        self.sizes_and_grains = self.sizes | {
            "huge segments": self.stack(2372, 1660, 3, "--grain=700"),
            "50,000 segments": self.stack(2372, 1660, 3, "--grain=8.8", "--spacing=0.8"),
        }

    def stack(self, width: int, height: int, slices: int, *flags: str) -> Stack:
        stack = Stack(self.binary, self.scratch, width, height, slices, flags)
        return self.stacks.setdefault(stack, stack)

    def server(self, *flags: str) -> Server:
        """All servers share one store, so that a job outlives the one that ran it."""
        return Server(self.binary, "serve", self.scratch / "store", *flags)

    def finished(self, stack: Stack, kind: str = "propagate") -> Job:
        """A propagate or sample job with default settings, to start from."""
        if (stack, kind) not in self.jobs:
            fields = stack.fields() if kind == "propagate" else stack.sample_fields()
            with self.server() as server:
                self.jobs[stack, kind] = server.run(kind, fields)
        return self.jobs[stack, kind]

    def served(self, work: Callable[[Server], object], *flags: str) -> Figure:
        with self.server(*flags) as server:
            return Figure(median_seconds(lambda: work(server)), server.megabytes("VmHWM"))

    def command(self, *arguments: str | Path) -> Figure:
        """A child's own account of its peak starts from this process's, so GNU time takes it."""
        peak, output = self.scratch / "peak", self.scratch / "output"
        command = ["time", "--format=%M", f"--output={peak}", self.binary, *arguments]

        def work() -> None:
            shutil.rmtree(output, ignore_errors=True)
            subprocess.run(command, check=True, capture_output=True, cwd=self.scratch)

        return Figure(median_seconds(work), int(peak.read_text()) * 1024 / 1e6)


def peer(work: Callable[..., object], *arguments: object) -> Figure:
    """The memory is only what it adds to an interpreter that has its libraries and arguments."""
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload([__name__, work.__module__])
    with ProcessPoolExecutor(1, context) as child:
        return child.submit(measure_here, work, *arguments).result()


def measure_here(work: Callable[..., object], *arguments: object) -> Figure:
    def peak() -> float:
        return int(re.findall(r"VmHWM:\s*(\d+)", Path("/proc/self/status").read_text())[0])

    Path("/proc/self/clear_refs").write_text("5")
    before = peak()
    return Figure(median_seconds(lambda: work(*arguments)), (peak() - before) * 1024 / 1e6)
