"""Reads every export with other people's libraries, and checks measurements against scikit-image.

RINGCUT names the binary; the default is the debug build.
"""

import csv
import io
import json
import os
import subprocess
import zipfile
from pathlib import Path

import numpy as np
import pytest
import shapely
import tifffile
from PIL import Image
from pycocotools import mask as coco_mask
from pycocotools.coco import COCO
from scipy import ndimage
from skimage import measure, metrics
from vtkmodules.util.numpy_support import vtk_to_numpy
from vtkmodules.vtkIOLegacy import vtkStructuredPointsReader

BINARY = Path(
    os.environ.get("RINGCUT", Path(__file__).parents[2] / "target/debug/ringcut")
).resolve()
PIXEL, DEPTH = 0.25, 1.5
WHOLE = "labels.tif,labels.npy,labels.vtk,coco.json,regions.csv,grains.csv,adjacency.csv,summary.json,results.zip"
EACH = "slices/labels.tif,slices/labels.npy,slices/regions.geojson,slices/overlay.png"


def ringcut(*arguments):
    return subprocess.run(
        [BINARY, *map(str, arguments)], check=True, stdout=subprocess.PIPE
    ).stdout


def rows(path):
    return list(csv.DictReader(io.StringIO(path.read_text())))


@pytest.fixture(scope="module", params=["grains", "tangle"])
def out(request, tmp_path_factory):
    """The results of a job on tidy grains, and of one on islands, corners and ids past 2^31."""
    root = tmp_path_factory.mktemp(request.param)
    ringcut(
        "synth",
        "-o",
        root / "made",
        "--width",
        120,
        "--height",
        90,
        "--slices",
        4,
        "--grain",
        16,
    )
    template, options = (
        root / "made/truth/000.png",
        ["--write", f"{WHOLE},{EACH},slices/labels.png"],
    )
    if request.param == "tangle":
        cells = np.random.default_rng(1).choice(
            [0, 7, 70_000, 4_000_000_000], (30, 40), p=[0.1, 0.6, 0.2, 0.1]
        )
        template, options = (
            root / "tangle.npy",
            ["--write", f"{WHOLE},{EACH}", "--topology", "strict"],
        )
        np.save(template, np.kron(cells, np.ones((3, 3), int)))
    images = sorted((root / "made/images").iterdir())
    spacing = f"{PIXEL},{PIXEL},{DEPTH}"
    ringcut(
        "propagate",
        *images,
        "-t",
        template,
        "--template-slice",
        0,
        "--spacing",
        spacing,
        "-o",
        root / "out",
        *options,
    )
    first = (
        np.load(template)
        if template.suffix == ".npy"
        else np.array(Image.open(template))
    )
    assert (np.load(root / "out/labels.npy")[0] == first).all()
    return root / "out"


@pytest.fixture(scope="module")
def labels(out):
    return np.load(out / "labels.npy")


def touching(a, b):
    """How many pixel sides each pair of labels shares, given the pixels on both sides."""
    pairs = np.sort([a[a != b], b[a != b]], axis=0).T
    return {
        tuple(pair.tolist()): int(n)
        for pair, n in zip(*np.unique(pairs, axis=0, return_counts=True), strict=True)
    }


def contacts(volume):
    turns = [np.moveaxis(volume, axis, 0) for axis in range(volume.ndim)]
    return touching(
        *(
            np.concatenate([turn[part].ravel() for turn in turns])
            for part in (np.s_[1:], np.s_[:-1])
        )
    )


def test_tifffile_reads_labels_and_spacing(out, labels):
    with tifffile.TiffFile(out / "labels.tif") as file:
        assert (file.series[0].axes, file.series[0].dtype) == ("ZYX", np.uint32)
        assert (file.asarray() == labels).all()
        assert not file.pages[0].is_tiled
        assert file.pages[0].resolution == (1 / PIXEL, 1 / PIXEL)
        assert (file.imagej_metadata["unit"], file.imagej_metadata["spacing"]) == (
            "micron",
            DEPTH,
        )


def test_single_slices_match_the_stack(out, labels):
    readers = {
        ".tif": tifffile.imread,
        ".npy": np.load,
        ".png": lambda path: np.array(Image.open(path)),
    }
    files = list((out / "labels").iterdir())
    assert len(files) >= 2 * len(labels)
    for path in files:
        assert (readers[path.suffix](path) == labels[int(path.stem)]).all()
    assert np.array(Image.open(out / "overlay/000.png")).shape == (*labels.shape[1:], 3)


def test_vtk_reads_cells(out, labels):
    reader = vtkStructuredPointsReader()
    reader.SetFileName(str(out / "labels.vtk"))
    reader.Update()
    volume = reader.GetOutput()
    assert volume.GetSpacing() == (PIXEL, PIXEL, DEPTH)
    assert volume.GetDimensions() == tuple(size + 1 for size in labels.shape[::-1])
    assert (vtk_to_numpy(volume.GetCellData().GetScalars()) == labels.ravel()).all()


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pycocotools_reads_masks(out, labels):
    coco = COCO(out / "coco.json")
    for index, image in enumerate(coco.loadImgs(coco.getImgIds())):
        annotations = coco.loadAnns(coco.getAnnIds(image["id"]))
        assert Path(image["file_name"]).name == f"{index:03}.png"
        assert [one["attributes"]["label"] for one in annotations] == np.unique(
            labels[index]
        ).tolist()
        for one in annotations:
            wanted = labels[index] == one["attributes"]["label"]
            assert (coco.annToMask(one) == wanted).all()
            encoded = coco_mask.encode(np.asfortranarray(wanted, np.uint8))
            assert one["segmentation"]["counts"] == encoded["counts"].decode()
            assert (one["area"], one["bbox"]) == (
                wanted.sum(),
                coco_mask.toBbox(encoded).tolist(),
            )


def test_shapely_reads_a_valid_coverage(out, labels):
    y, x = np.indices(labels.shape[1:]) + 0.5
    for index, plane in enumerate(labels):
        features = json.loads((out / f"regions/{index:03}.geojson").read_text())[
            "features"
        ]
        shapes = [shapely.geometry.shape(feature["geometry"]) for feature in features]
        assert shapely.is_valid(shapes).all()
        assert shapely.coverage_is_valid(shapes)
        assert shapely.area(shapes).sum() == plane.size
        for feature, shape in zip(features, shapes, strict=True):
            assert feature["geometry"]["plane"]["z"] == index
            assert (
                shapely.contains_xy(shape, x, y)
                == (plane == feature["properties"]["label"])
            ).all()


def test_regions_agree_with_scikit_image(out, labels):
    table = rows(out / "regions.csv")
    assert len(table) == sum(len(np.unique(plane)) for plane in labels)
    neighbors = [contacts(plane) for plane in labels]
    for row in table:
        index, label = int(row["slice"]), int(row["label"])
        own = labels[index] == label
        (region,) = measure.regionprops(own.astype(int))
        pieces = ndimage.label(own)[1]
        wanted = {
            "area": region.area,
            "centroid_y": region.centroid[0],
            "centroid_x": region.centroid[1],
            "equivalent_diameter": region.equivalent_diameter_area,
            "perimeter": region.perimeter_crofton,
            "neighbors": sum(label in pair for pair in neighbors[index]),
            "pieces": pieces,
            "holes": pieces - measure.euler_number(own, connectivity=1),
            "area_um2": region.area * PIXEL**2,
            "equivalent_diameter_um": region.equivalent_diameter_area * PIXEL,
            "perimeter_um": region.perimeter_crofton * PIXEL,
        }
        assert {name: float(row[name]) for name in wanted} == pytest.approx(
            wanted, rel=1e-6
        )
        assert json.loads(row["touches_edge"]) == (own.sum() > own[1:-1, 1:-1].sum())


def test_grains_and_adjacency_agree_with_counting(out, labels):
    table, faces = rows(out / "grains.csv"), contacts(labels)
    assert [int(row["label"]) for row in table] == np.unique(labels).tolist()
    for row in table:
        slices = np.nonzero(labels == int(row["label"]))[0]
        wanted = [
            len(slices),
            slices.min(),
            slices.max(),
            sum(int(row["label"]) in pair for pair in faces),
        ]
        assert [
            int(row[name]) for name in ("volume", "first_slice", "last_slice", "faces")
        ] == wanted
        assert float(row["volume_um3"]) == pytest.approx(len(slices) * PIXEL**2 * DEPTH)
    for index, plane in enumerate(labels):
        edges = [
            row for row in rows(out / "adjacency.csv") if int(row["slice"]) == index
        ]
        assert {
            (int(e["label_a"]), int(e["label_b"])): int(e["shared_sides"])
            for e in edges
        } == contacts(plane)
        assert all(
            0.6 < float(e["length"]) / int(e["shared_sides"]) < 1.01
            for e in edges
            if int(e["shared_sides"]) > 8
        )


def test_summary_follows_astm_e112(out, labels):
    summary, table = (
        json.loads((out / "summary.json").read_text()),
        rows(out / "regions.csv"),
    )
    diameters = np.array([float(row["equivalent_diameter_um"]) for row in table])
    sizes = summary["equivalent_diameter"]
    median = np.quantile(diameters, 0.5, method="inverted_cdf")
    assert [sizes["mean"], sizes["std"], sizes["median"]] == pytest.approx(
        [diameters.mean(), diameters.std(), median], rel=1e-4
    )
    assert sum(sizes["histogram"]["counts"]) == len(table)
    grains = sum(0.5 if row["touches_edge"] == "true" else 1 for row in table)
    per_mm2 = grains / (labels.size * (PIXEL / 1000) ** 2)
    intercept = (
        2
        * labels.size
        * PIXEL
        / 1000
        / sum(sum(contacts(plane).values()) for plane in labels)
    )
    wanted = [
        3.321928 * np.log10(per_mm2) - 2.954,
        -6.643856 * np.log10(intercept) - 3.288,
    ]
    assert [
        summary["astm_e112"][name] for name in ("grain_size", "intercept_grain_size")
    ] == pytest.approx(wanted, abs=1e-4)


def test_the_zip_holds_the_same_files(out):
    with zipfile.ZipFile(out / "results.zip") as archive:
        assert archive.testzip() is None
        for name in (
            "labels.tif",
            "regions.csv",
            "grains.csv",
            "adjacency.csv",
            "summary.json",
        ):
            assert archive.read(name) == (out / name).read_bytes()
        assert (
            json.loads(archive.read("settings.json"))["input"]["images"]["slices"] == 4
        )
        assert isinstance(json.loads(archive.read("events.json")), list)


def test_variation_of_information_agrees_with_scikit_image(out, labels):
    truths = sorted((out.parent / "made/truth").iterdir())
    scores = json.loads(
        ringcut(
            "evaluate", "--json", "--labels", out / "labels.tif", "--truth", *truths
        )
    )
    for plane, path, found in zip(labels, truths, scores["slices"], strict=True):
        maps = (np.array(Image.open(path)), plane)
        pieces = [
            measure.label(one.astype(int), background=-1, connectivity=1)
            for one in maps
        ]
        assert [found["split_bits"], found["merge_bits"]] == pytest.approx(
            metrics.variation_of_information(*pieces), abs=1e-9
        )
