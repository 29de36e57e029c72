"""How well low confidence finds wrong labels, on stacks with `images/` and `truth/`."""

import argparse
import json
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray
from skimage.segmentation import find_boundaries

Array = NDArray[Any]


def auroc(doubt: Array, wrong: Array) -> float:
    """The chance that a wrong pixel is in more doubt than a right one. Ties count half."""
    ranks = np.unique(doubt, return_inverse=True)[1].ravel()
    wrongs, rights = (np.bincount(ranks, kind.ravel()) for kind in (wrong, ~wrong))
    return float(wrongs @ (rights.cumsum() - rights / 2) / (wrongs.sum() * rights.sum()))


def partners(labels: Array, truth: Array) -> Array:
    """For each label, the true segment that it overlaps most."""
    pairs, sizes = np.unique(labels.astype(np.int64) << 32 | truth, return_counts=True)
    rising = pairs[sizes.argsort()]
    table = np.zeros(labels.max() + 1, np.int64)
    table[rising >> 32] = rising & 0xFFFFFFFF
    return table


def depths(labels: Array) -> Array:
    inner = ~np.asarray(find_boundaries(labels))
    return np.asarray(cv2.distanceTransform(inner.astype(np.uint8), cv2.DIST_L2, 0))


def propagate(binary: Path, stack: Path, output: Path, *flags: str) -> float:
    images, template = sorted((stack / "images").iterdir()), min((stack / "truth").iterdir())
    command: list[str | Path] = [binary, "propagate", *images, "-t", template, "-o", output]
    started = time.perf_counter()
    subprocess.run([*command, "--template-slice=0", *flags], check=True, capture_output=True)
    return time.perf_counter() - started


def row(binary: Path, stack: Path, scratch: Path) -> list[str]:
    plain, assessed = (
        min(propagate(binary, stack, scratch / f"{name}{n}", *flags) for n in range(3))
        for name, flags in (("plain", []), ("assessed", ["--uncertainty"]))
    )
    labels, confidence, truths = (
        np.array([cv2.imread(str(path), cv2.IMREAD_UNCHANGED) for path in sorted(of.iterdir())[1:]])
        for of in (scratch / "assessed0/labels", scratch / "assessed0/confidence", stack / "truth")
    )
    matched, held = [], []
    lists = sorted((scratch / "assessed0/areas").iterdir())[1:]
    for found, truth, path in zip(labels, truths, lists, strict=True):
        table, areas = partners(found, truth), np.bincount(truth.ravel())
        matched.append(table[found])
        for segment in json.loads(path.read_text()):
            least, most = segment["interval"]
            held.append(least <= areas[table[segment["label"]]] <= most)
    distance = np.array([depths(found) for found in labels])
    cells = [
        f"{auroc(-confidence, wrong):.3f} ({auroc(-distance, wrong):.3f})"
        for wrong in (labels != truths, np.array(matched) != truths)
    ]
    return [stack.name, *cells, f"{np.mean(held):.0%}", f"{assessed / plain:.1f}x"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("stacks", type=Path, nargs="+")
    args = parser.parse_args()
    print("| Stack | Wrong id | Wrong segment | Areas held | Time |")
    print("| --- | --- | --- | --- | --- |")
    for stack in args.stacks:
        with tempfile.TemporaryDirectory() as scratch:
            print("|", " | ".join(row(args.binary.resolve(), stack, Path(scratch))), "|")


if __name__ == "__main__":
    main()
