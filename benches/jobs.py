"""Each kind of job and edit over HTTP: from the upload to the last byte of the result."""

import json
from collections.abc import Callable, Iterator, Sequence

import numpy as np

from scripts.harness import Field

from . import peers
from .bench import Bench, Figure, peer
from .data import Stack
from .table import Row, Table

ALL_BUT_SMALL = ("large", "huge segments", "50,000 segments")
NO_SEGMENTS = ALL_BUT_SMALL[1:]


def tables(bench: Bench) -> Iterator[Table[Stack]]:
    yield Table("jobs", bench.sizes_and_grains, job_rows(bench))
    yield Table("edits", bench.sizes_and_grains, [edit_row(bench, kind) for kind in EDITS])


def round_trip(
    bench: Bench, route: str, fields: Sequence[Field], result: str, *flags: str
) -> Figure:
    return bench.served(lambda server: server.fetch(server.run(route, fields), result), *flags)


def propagate(bench: Bench, stack: Stack, *flags: str, **settings: str) -> Figure:
    result = "slices/{n}/" + stack.labels_name
    return round_trip(bench, "propagate", stack.fields(**settings), result, *flags)


def job_rows(bench: Bench) -> list[Row[Stack]]:
    def uncertainty(stack: Stack) -> Figure:
        fields = stack.fields(uncertainty="true")
        return round_trip(bench, "propagate", fields, "slices/{n}/confidence.png")

    def revise(stack: Stack) -> Figure:
        route = f"{bench.finished(stack)['id']}/revise"
        result = f"slices/{stack.slices}/{stack.labels_name}"
        return round_trip(bench, route, [("images", stack.images[-2])], result)

    def store(stack: Stack) -> Figure:
        fields = [("images", path) for path in stack.images]
        return bench.served(lambda server: server.run("stack", fields))

    def segment(stack: Stack, *points: Field) -> Figure:
        fields = [("image", stack.images[0]), *points]
        return round_trip(bench, "segment", fields, "slices/0/" + stack.labels_name)

    def sample(stack: Stack) -> Figure:
        return round_trip(bench, "sample", stack.sample_fields(), "marginal.png")

    def evaluate(stack: Stack) -> Figure:
        """Each slice's truth against the next one's."""
        fields = [("labels", path) for path in stack.truths[1:]]
        fields += [("truth", path) for path in stack.truths[:-1]]
        return round_trip(bench, "evaluate", fields, "scores.json")

    return [
        Row("propagate", lambda s: propagate(bench, s)),
        Row("propagate, strict", lambda s: propagate(bench, s, topology="strict")),
        Row("*propagate: OpenCV watershed*", lambda s: peer(peers.propagate, s.template, s.images)),
        Row("propagate, uncertainty", uncertainty, NO_SEGMENTS),
        Row("revise, one more slice", revise),
        Row("stack", store),
        Row("segment", lambda s: segment(s, ("points", s.clicks.read_text()))),
        Row("segment, no clicks", segment),
        Row(
            "*segment: scikit-image watershed*",
            lambda s: peer(peers.segment, s.images[0], s.clicks),
        ),
        Row("sample", sample, NO_SEGMENTS),
        Row(
            "*sample: OpenCV GrabCut*", lambda s: peer(peers.grab_cut, *s.photograph), ALL_BUT_SMALL
        ),
        Row("evaluate", evaluate),
        Row(
            "*evaluate: scikit-image*",
            lambda s: peer(peers.evaluate, s.truths[1:], s.truths[:-1]),
            ["large"],
        ),
    ]


# Each edit, given where the middle row enters and leaves one segment.
EDITS: dict[str, Callable[[int, int, int], dict[str, object]]] = {
    "add": lambda left, right, y: {"x": left, "y": y},
    "remove": lambda left, right, y: {"x": (left + right) // 2, "y": y},
    "merge": lambda left, right, y: {"points": [[left - 1, y], [left, y]]},
    "split": lambda left, right, y: {"stroke": [[left, y], [right - 1, y]]},
    "pull": lambda left, right, y: {"x": left + 3, "y": y},
}


def edit_row(bench: Bench, kind: str) -> Row[Stack]:
    def edit(stack: Stack) -> Figure:
        y = stack.height // 2
        starts = np.flatnonzero(np.diff(stack.template[y])) + 1
        widest = np.diff(starts).argmax()
        place = EDITS[kind](int(starts[widest]), int(starts[widest + 1]), y)
        fields = [("slice", "0"), ("edits", json.dumps([{"kind": kind, **place}]))]
        route = f"{bench.finished(stack)['id']}/edit"
        return round_trip(bench, route, fields, "slices/0/" + stack.labels_name)

    return Row(kind, edit)
