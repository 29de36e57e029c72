"""Generated stacks, and what a user would draw on them. Each is made when it is first needed."""

import json
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile
from numpy.typing import NDArray

from scripts.harness import Field

Array = NDArray[Any]


def read(path: Path) -> Array:
    if path.suffix == ".tif":
        return tifffile.imread(path)
    if path.suffix == ".npy":
        return np.asarray(np.load(path))
    return np.asarray(cv2.imread(str(path), cv2.IMREAD_UNCHANGED))


@dataclass(frozen=True)
class Stack:
    binary: Path
    root: Path
    width: int
    height: int
    slices: int
    flags: tuple[str, ...]

    @property
    def pixels(self) -> int:
        return self.width * self.height * self.slices

    @cached_property
    def directory(self) -> Path:
        flags = [f"--width={self.width}", f"--height={self.height}", f"--slices={self.slices}"]
        flags += self.flags
        directory = self.root / "".join(flags)
        command = [str(self.binary), "synth", "-o", str(directory), *flags]
        subprocess.run(command, check=True, capture_output=True)
        return directory

    @property
    def images(self) -> list[Path]:
        return sorted((self.directory / "images").iterdir())

    @property
    def truths(self) -> list[Path]:
        return sorted((self.directory / "truth").iterdir())

    @property
    def labels_name(self) -> str:
        """A PNG, unless the ids are too large for one."""
        return "labels" + self.truths[0].suffix

    @cached_property
    def template(self) -> Array:
        """The first slice's truth, numbered from 1 without gaps."""
        truth = read(self.truths[0])
        return np.unique(truth, return_inverse=True)[1].astype(np.int32) + 1

    def fields(self, **settings: str) -> list[Field]:
        """A propagate job."""
        images: list[Field] = [("images", path) for path in self.images]
        return [("template", self.truths[0]), ("template_slice", "0"), *images, *settings.items()]

    def sample_fields(self) -> list[Field]:
        return list(zip(("image", "scribbles"), self.photograph, strict=True))

    @cached_property
    def clicks(self) -> Path:
        """A JSON file with a point at the centroid of each segment."""
        ids = self.template.ravel()
        y, x = (
            np.bincount(ids, axis.ravel())[1:] // np.bincount(ids)[1:]
            for axis in np.indices(self.template.shape)
        )
        spots = sorted({(int(column), int(row)) for column, row in zip(x, y, strict=True)})
        points = [{"x": x, "y": y, "label": n} for n, (x, y) in enumerate(spots, 1)]
        (path := self.directory / "clicks.json").write_text(json.dumps(points))
        return path

    @cached_property
    def photograph(self) -> tuple[Path, Path]:
        """A noisy flower of this size, and scribbles on it and around it."""
        y, x = np.meshgrid(*(np.linspace(-1, 1, n) for n in self.template.shape), indexing="ij")
        radius = np.hypot(x, y)
        inside = radius < 0.55 + 0.15 * np.cos(5 * np.arctan2(y, x))
        colors = np.where(inside[..., None], [150, 110, 90], [100, 130, 100])
        noisy = np.random.default_rng(1).normal(colors, 20).clip(0, 255)
        scribbles = (abs(radius - 0.2) < 0.03) + 2 * (abs(radius - 0.9) < 0.03)
        paths = self.directory / "photograph.png", self.directory / "scribbles.png"
        for path, picture in zip(paths, (noisy, scribbles), strict=True):
            cv2.imwrite(str(path), picture.astype(np.uint8))
        return paths
