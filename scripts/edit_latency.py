"""Times edits at random places of a generated slice, from the request to the finished job."""

import argparse
import json
import math
import random
import statistics
import tempfile
import time
from pathlib import Path

from harness import Process, Refused, Stack

WIDTH, HEIGHT, SLICES = 750, 525, 11
REACH = 35


def random_edit(kind: str, rng: random.Random) -> dict[str, object]:
    x, y = rng.randrange(REACH, WIDTH - REACH), rng.randrange(REACH, HEIGHT - REACH)
    angle = rng.uniform(0, math.pi)
    dx, dy = round(REACH * math.cos(angle)), round(REACH * math.sin(angle))
    ends = [[x - dx, y - dy], [x + dx, y + dy]]
    places: dict[str, dict[str, object]] = {"merge": {"points": ends}, "split": {"stroke": ends}}
    return {"kind": kind, **places.get(kind, {"x": x, "y": y})}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--edits", type=int, default=100, help="of each kind")
    parser.add_argument("--pause", type=float, default=0.1, help="seconds between edits")
    args = parser.parse_args()
    rng = random.Random(1)
    with (
        tempfile.TemporaryDirectory() as name,
        Process(args.binary, "serve", Path(name, "data")) as service,
    ):
        stack = Stack(args.binary, Path(name), WIDTH, HEIGHT, SLICES)
        job = service.run("propagate", stack.fields(SLICES))
        print("edit    median    95%  slowest  refused")
        for kind in ("add", "remove", "merge", "split", "pull"):
            times, refused = [], 0
            for _ in range(args.edits):
                edits = json.dumps([random_edit(kind, rng)])
                time.sleep(args.pause)
                started = time.perf_counter()
                try:
                    service.run(f"{job['id']}/edit", [("slice", "5"), ("edits", edits)])
                    times.append(1000 * (time.perf_counter() - started))
                except Refused as refusal:
                    assert refusal.status == 422, refusal
                    refused += 1
            median, high = statistics.median(times), statistics.quantiles(times, n=20)[-1]
            print(f"{kind:6} {median:4.0f} ms {high:3.0f} ms {max(times):5.0f} ms {refused:8}")


if __name__ == "__main__":
    main()
