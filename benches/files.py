"""Each format of images and of templates, and each result."""

import io
import json
import zipfile
from collections.abc import Callable, Iterator
from functools import cache, partial
from pathlib import Path
from typing import Any

import cv2
import numpy as np
import tifffile

from scripts.harness import Field

from . import peers
from .bench import Bench, Figure, peer
from .data import Array, Stack, read
from .jobs import NO_SEGMENTS, round_trip
from .table import Row, Table

Save = Callable[[Path, Array], object]


def tables(bench: Bench) -> Iterator[Table[Stack]]:
    yield Table("images", bench.sizes, [row for name in IMAGES for row in image_rows(bench, name)])
    yield Table("templates", bench.sizes_and_grains, list(template_rows(bench)))
    yield Table("results", bench.sizes_and_grains, list(result_rows(bench)))


def save_each(path: Path, slices: Array) -> None:
    for n, one in enumerate(slices):
        cv2.imwrite(str(path.with_stem(f"{n:03}")), one)


def save_zip(path: Path, slices: Array) -> None:
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for n, one in enumerate(slices):
            archive.writestr(f"{n:03}.png", peers.png(one))


def tiff(dtype: str, **options: Any) -> Save:
    return lambda path, slices: tifffile.imwrite(
        path, slices.astype(dtype), photometric="minisblack", **options
    )


IMAGES: dict[str, tuple[str, Save]] = {
    "PNG": ("png", save_each),
    "JPEG": ("jpg", save_each),
    "BMP": ("bmp", save_each),
    "TIFF, 16 bits": ("tif", tiff("uint16")),
    "TIFF, LZW": ("tif", tiff("uint8", compression="lzw", predictor=True)),
    "TIFF, deflated tiles": ("tif", tiff("uint8", compression="zlib", tile=(64, 64))),
    "TIFF, float": ("tif", tiff("float32")),
    "npy": ("npy", np.save),
    "zip of PNGs": ("zip", save_zip),
}


def image_rows(bench: Bench, name: str) -> Iterator[Row[Stack]]:
    @cache
    def saved(stack: Stack) -> list[Path]:
        ending, save = IMAGES[name]
        (folder := stack.directory / name).mkdir()
        save(folder / f"stack.{ending}", np.array([read(path) for path in stack.images]))
        return sorted(folder.iterdir())

    def ours(stack: Stack) -> Figure:
        fields = [("images", path) for path in saved(stack)]
        return round_trip(bench, "stack", fields, "slices/{n}/image.png")

    reader = {"tif": "tifffile", "npy": "NumPy"}.get(IMAGES[name][0], "OpenCV")
    yield Row(name, ours)
    yield Row(f"*{name}: {reader}*", lambda stack: peer(peers.display, saved(stack)))


def template_rows(bench: Bench) -> Iterator[Row[Stack]]:
    @cache
    def drawn(stack: Stack, name: str) -> Path:
        path, labels = stack.directory / name, stack.template
        down, across = (np.diff(labels, axis=n, append=labels.take([-1], n)) for n in (0, 1))
        lines = (down != 0) | (across != 0)
        pictures = {
            "ids.png": labels.astype(np.uint16),
            "colors.png": (labels[..., None] * [37, 101, 1] // [1, 1, 256] % 256).astype(np.uint8),
            "drawing.png": 255 * lines.astype(np.uint8),
            "zero-lines.png": np.where(lines, 0, labels).astype(np.uint16),
        }
        if name in pictures:
            cv2.imwrite(str(path), pictures[name])
        elif name == "matrix.csv":
            path.write_text("\n".join(json.dumps(row)[1:-1] for row in labels.tolist()))
        else:
            with bench.server() as server:
                job = server.run("propagate", one_slice(stack, drawn(stack, "ids.png")))
                place = "slices/0/" if name == "regions.geojson" else ""
                path.write_bytes(server.request("GET", f"/v1/jobs/{job['id']}/{place}{name}"))
        return path

    def one_slice(stack: Stack, template: Path) -> list[Field]:
        return [("template", template), ("template_slice", "0"), ("images", stack.images[0])]

    def ours(name: str, stack: Stack) -> Figure:
        fields = [*one_slice(stack, drawn(stack, name)), ("topology", "strict")]
        return round_trip(bench, "propagate", fields, "slices/0/labels.png")

    def rasterize(stack: Stack) -> Figure:
        return peer(peers.read_geojson, drawn(stack, "regions.geojson"), stack.template.shape)

    for name in ("ids.png", "colors.png", "drawing.png", "zero-lines.png", "matrix.csv"):
        yield Row(name, partial(ours, name))
    yield Row("*matrix.csv: NumPy*", lambda s: peer(peers.read_matrix, drawn(s, "matrix.csv")))
    yield Row("regions.geojson", partial(ours, "regions.geojson"))
    yield Row("*regions.geojson: rasterio*", rasterize)
    yield Row("coco.json", partial(ours, "coco.json"))


WRITERS: dict[str, tuple[str, Callable[[Array], None], tuple[str, ...]]] = {
    "slices/{n}/labels.png": ("OpenCV", peers.write_pngs, ("50,000 segments",)),
    "slices/{n}/regions.geojson": ("rasterio", peers.write_geojson, ("large", "50,000 segments")),
    "labels.tif": ("tifffile", peers.write_tiff, ()),
    "labels.npy": ("NumPy", peers.write_npy, ()),
    "coco.json": ("pycocotools", peers.write_coco, ("large", "50,000 segments")),
    "regions.csv": ("scikit-image", peers.write_regions, ("large", "50,000 segments")),
}


def result_rows(bench: Bench) -> Iterator[Row[Stack]]:
    """Every result that a job links to."""

    @cache
    def labels(stack: Stack) -> Array:
        with bench.server() as server:
            path = f"/v1/jobs/{bench.finished(stack)['id']}/labels.npy"
            return np.asarray(np.load(io.BytesIO(server.request("GET", path))))

    def ours(kind: str, name: str, stack: Stack) -> Figure:
        job = bench.finished(stack, kind)
        return bench.served(lambda server: server.fetch(job, name))

    def theirs(write: Callable[[Array], None], stack: Stack) -> Figure:
        return peer(write, labels(stack))

    for kind in ("propagate", "sample"):
        job = bench.finished(bench.sizes["tiny"], kind)
        for name in job["links"]:
            if name == "self" or (kind == "sample" and name.startswith("slices/")):
                continue
            skipped = NO_SEGMENTS if kind == "sample" else ()
            too_narrow = ("50,000 segments",) if name.endswith("labels.png") else ()
            yield Row(name, partial(ours, kind, name), skipped + too_narrow)
            if name in WRITERS:
                library, write, slow = WRITERS[name]
                yield Row(f"*{name}: {library}*", partial(theirs, write), slow)
