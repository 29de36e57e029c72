"""What a user would run instead. Each goes from files to an encoded result, as a job does."""

import io
import json
import zipfile
from collections.abc import Iterator, Sequence
from pathlib import Path

import cv2
import numpy as np
import tifffile
from pycocotools import mask as coco_mask
from rasterio.features import rasterize, shapes
from scipy.ndimage import distance_transform_edt
from skimage.measure import regionprops_table
from skimage.metrics import variation_of_information
from skimage.segmentation import find_boundaries, watershed

from .data import Array, read


def png(picture: Array) -> bytes:
    return cv2.imencode(".png", picture)[1].tobytes()


def opencv_watershed(template: Array, images: Sequence[Path]) -> Iterator[Array]:
    """Floods each slice from the eroded segments of the one before."""
    labels = template.astype(np.uint16)
    yield labels
    erosion = int(np.clip(np.sqrt(labels.size / labels.max()) / 7, 1, 4))
    wide, narrow = np.ones((2 * erosion + 1,) * 2, np.uint8), np.ones((3, 3), np.uint8)
    for path in images[1:]:
        seeds = np.where(cv2.erode(labels, wide) == cv2.dilate(labels, wide), labels, 0)
        flooded = cv2.watershed(np.asarray(cv2.imread(str(path))), seeds.astype(np.int32))
        labels = np.maximum(flooded, 0).astype(np.uint16)
        labels = np.where(labels == 0, cv2.dilate(labels, narrow), labels)
        yield labels


def propagate(template: Array, images: Sequence[Path]) -> None:
    for labels in opencv_watershed(template, images):
        png(labels)


def segment(image: Path, clicks: Path) -> None:
    smooth = cv2.GaussianBlur(read(image), (0, 0), 1.5)
    seeds = np.zeros(smooth.shape, np.int32)
    for point in json.loads(clicks.read_text()):
        seeds[point["y"], point["x"]] = point["label"]
    png(watershed(smooth, seeds).astype(np.uint16))


def grab_cut(image: Path, scribbles: Path) -> None:
    mask = np.array([cv2.GC_PR_BGD, cv2.GC_FGD, cv2.GC_BGD], np.uint8)[read(scribbles)]
    models = np.zeros((2, 1, 65))
    cv2.grabCut(read(image), mask, (0, 0, 0, 0), models[0], models[1], 5, cv2.GC_INIT_WITH_MASK)
    png(mask % 2)


def evaluate(labels: Sequence[Path], truths: Sequence[Path]) -> None:
    for paths in zip(labels, truths, strict=True):
        maps = [read(path) for path in paths]
        variation_of_information(*maps)
        edges = [find_boundaries(one, mode="inner") for one in maps]
        for found, wanted in (edges, edges[::-1]):
            np.mean(distance_transform_edt(~wanted)[found] <= 3)


def display(paths: Sequence[Path]) -> None:
    """Decodes each slice, and encodes it in 8 bits."""

    def slices(path: Path) -> Iterator[Array]:
        if path.suffix == ".zip":
            with zipfile.ZipFile(path) as archive:
                for name in archive.namelist():
                    content = np.frombuffer(archive.read(name), np.uint8)
                    yield np.asarray(cv2.imdecode(content, cv2.IMREAD_UNCHANGED))
        else:
            yield from read(path) if len(paths) == 1 else [read(path)]

    for path in paths:
        for image in slices(path):
            png(cv2.convertScaleAbs(image, alpha=255 / float(image.max())))


def read_matrix(path: Path) -> None:
    png(np.loadtxt(path, np.uint16, delimiter=","))


def read_geojson(path: Path, shape: tuple[int, int]) -> None:
    features = json.loads(path.read_text())["features"]
    areas = [(one["geometry"], one["properties"]["label"]) for one in features]
    png(rasterize(areas, shape, dtype="uint16"))


def write_pngs(labels: Array) -> None:
    for one in labels:
        png(one.astype(np.uint16))


def write_tiff(labels: Array) -> None:
    options = {"level": 1}
    tifffile.imwrite(
        io.BytesIO(), labels, photometric="minisblack", compression="zlib", compressionargs=options
    )


def write_npy(labels: Array) -> None:
    np.save(io.BytesIO(), labels)


def write_coco(labels: Array) -> None:
    for one in labels:
        columns = np.asfortranarray(one)
        for label in np.unique(one):
            coco_mask.encode((columns == label).view(np.uint8))


def write_geojson(labels: Array) -> None:
    for one in labels:
        json.dumps(list(shapes(one.astype(np.int32))))


def write_regions(labels: Array) -> None:
    properties = ("label", "area", "centroid", "perimeter_crofton", "euler_number")
    for one in labels:
        regionprops_table(one, properties=properties)
