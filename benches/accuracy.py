"""Propagation from the first slice of generated stacks, scored by an evaluate job."""

import json
from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from scripts.harness import Field

from . import peers
from .bench import Bench, Server
from .data import Stack
from .table import Row, Table

# Labels a stack, and gives the fields that hand those labels to an evaluate job.
Method = Callable[[Server, Stack], list[Field]]

STACKS = {
    "11 slices": (11, "--seed=2"),
    "11 slices, dark and faulty": (
        11,
        "--seed=3 --boundary=dark --grain=45 --spacing=3 --drift=4 --noise=1.6",
    ),
    "11 slices, small grains": (11, "--seed=4 --grain=16 --spacing=1.5"),
    "151 slices": (151, "--seed=5"),
}


def ringcut(topology: str, server: Server, stack: Stack) -> list[Field]:
    return [("job", server.run("propagate", stack.fields(topology=topology))["id"])]


def opencv(_: Server, stack: Stack) -> list[Field]:
    path = stack.directory / "watershed.npy"
    np.save(path, list(peers.opencv_watershed(stack.template, stack.images)))
    return [("labels", path), ("labels_kind", "labels")]


def tables(bench: Bench) -> Iterator[Table[Method]]:
    def score(stack: Stack, method: Method) -> str:
        with bench.server() as server:
            fields = method(server, stack) + [("truth", path) for path in stack.truths]
            job = server.run("evaluate", fields)
            scores = json.loads(server.request("GET", f"/v1/jobs/{job['id']}/scores.json"))
        slices = scores["slices"][1:]
        f, bits = (
            np.mean([one[key] for one in slices]) for key in ("f", "variation_of_information")
        )
        return f"F {f:.3f}, last {slices[-1]['f']:.3f}, VI {bits:.2f}"

    methods: dict[str, Method] = {
        "default": partial(ringcut, "adaptive"),
        "strict": partial(ringcut, "strict"),
        "*OpenCV watershed*": opencv,
    }
    rows = [
        Row(name, partial(score, bench.stack(750, 525, slices, *flags.split())))
        for name, (slices, flags) in STACKS.items()
    ]
    yield Table("accuracy", methods, rows)
