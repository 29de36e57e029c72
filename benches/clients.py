"""Jobs from the command line, on files, and from the Python client, on arrays."""

import json
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from ringcut import Client, RingcutWarning

from .bench import Bench, Figure, median_seconds
from .data import Stack, read
from .table import Row, Table


def tables(bench: Bench) -> Iterator[Table[Stack]]:
    yield Table("clients", bench.sizes, command_rows(bench) + python_rows(bench))


def command_rows(bench: Bench) -> list[Row[Stack]]:
    def job(kind: str, result: str, *arguments: str | Path) -> Figure:
        return bench.command(kind, "--output=output", f"--write={result}", *arguments)

    def propagate(stack: Stack) -> Figure:
        template = f"--template={stack.truths[0]}", "--template-slice=0"
        return job("propagate", "slices/" + stack.labels_name, *template, *stack.images)

    def segment(stack: Stack) -> Figure:
        points = f"--points={stack.clicks}"
        return job("segment", "slices/" + stack.labels_name, points, stack.images[0])

    def sample(stack: Stack) -> Figure:
        image, scribbles = stack.photograph
        return job("sample", "marginal.png", f"--scribbles={scribbles}", image)

    def evaluate(stack: Stack) -> Figure:
        labels, truths = stack.truths[1:], stack.truths[:-1]
        return bench.command("evaluate", "--labels", *labels, "--truth", *truths)

    return [Row(f"CLI {run.__name__}", run) for run in (propagate, segment, sample, evaluate)]


def python_rows(bench: Bench) -> list[Row[Stack]]:
    def timed(work: Callable[[Client], object]) -> Figure:
        quiet = warnings.catch_warnings(action="ignore", category=RingcutWarning)
        with quiet, bench.server() as server, Client(server.url, progress=False) as client:
            return Figure(median_seconds(lambda: work(client)), server.megabytes("VmHWM"))

    def propagate(stack: Stack) -> Figure:
        images, template = np.array([read(path) for path in stack.images]), stack.template
        return timed(lambda client: client.propagate(images, template, 0).labels())

    def segment(stack: Stack) -> Figure:
        image = read(stack.images[0])
        points = [tuple(point.values()) for point in json.loads(stack.clicks.read_text())]
        return timed(lambda client: client.segment(image, points).labels())

    def sample(stack: Stack) -> Figure:
        image, scribbles = map(read, stack.photograph)
        return timed(lambda client: client.sample(image, scribbles=scribbles).marginal())

    def evaluate(stack: Stack) -> Figure:
        truths = np.array([read(path) for path in stack.truths])
        return timed(lambda client: client.evaluate(truths[1:], truths[:-1]).json("scores.json"))

    return [Row(f"Python {run.__name__}", run) for run in (propagate, segment, sample, evaluate)]
