"""Propagation from the first slice of generated stacks, scored by an evaluate job."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np

from scripts.harness import Field

from . import peers
from .bench import Bench, Server
from .data import Stack, read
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
    "11 slices of twins": (11, "--seed=6 --scene=twins"),
    "11 slices of particles": (11, "--seed=7 --scene=particles"),
    "21 frames of nuclei": (21, "--seed=8 --scene=nuclei"),
}


def ringcut(topology: str, server: Server, stack: Stack) -> list[Field]:
    return [("job", server.run("propagate", stack.fields(topology=topology))["id"])]


def opencv(_: Server, stack: Stack) -> list[Field]:
    path = stack.directory / "watershed.npy"
    # Back to the truth's ids, in which a background is 0.
    ids = np.insert(np.unique(read(stack.truths[0])), 0, 0)
    np.save(path, [ids[labels] for labels in peers.opencv_watershed(stack.template, stack.images)])
    return [("labels", path), ("labels_kind", "labels")]


def tables(bench: Bench) -> Iterator[Table[Method]]:
    def score(stack: Stack, method: Method) -> str:
        with bench.server() as server:
            fields = method(server, stack)
            for number, path in list(enumerate(stack.truths))[1:]:
                fields += [("truth", path), ("truth_slice", str(number))]
            result = server.run("evaluate", fields)["result"]
        return f"{result['mistakes']:.1f} mistakes, F {result['f']:.3f}"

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
