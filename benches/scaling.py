"""How a propagate job's time and memory change with threads, pixels and slices."""

from collections.abc import Iterator
from functools import partial

from .bench import Bench, duration
from .data import Stack
from .jobs import propagate
from .table import Row, Table

TOPOLOGIES = {"default": "adaptive", "strict": "strict"}
SIZES = [
    (512, 512, 3),
    (2048, 2048, 3),
    (8192, 8192, 3),
    (256, 256, 20),
    (256, 256, 200),
    (256, 256, 2000),
]


def tables(bench: Bench) -> Iterator[Table[str]]:
    def threads(stack: Stack, topology: str) -> str:
        one, two = (
            propagate(bench, stack, f"--threads={count}", topology=topology).seconds
            for count in (1, 2)
        )
        return f"{duration(one)} on one, {duration(two)} on two: {one / two:.2f}x"

    def growth(stack: Stack, topology: str) -> str:
        figure = propagate(bench, stack, topology=topology)
        return f"{figure}, {1e9 * figure.seconds / stack.pixels:.0f} ns a pixel"

    sizes = ("usual", "large")
    yield Table("threads", TOPOLOGIES, [Row(s, partial(threads, bench.sizes[s])) for s in sizes])
    rows = [
        Row("{} x {} x {}".format(*size), partial(growth, bench.stack(*size))) for size in SIZES
    ]
    yield Table("growth", TOPOLOGIES, rows)
