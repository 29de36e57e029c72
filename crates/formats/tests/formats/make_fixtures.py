"""Writes fixtures/ with other people's encoders: tifffile, imagecodecs, Pillow and NumPy.

Every file shows GRID, twelve squares of 8 x 8 pixels. The tests state what each must read as.
"""

import io
import json
import shutil
import struct
import zipfile
from pathlib import Path

import numpy as np
import tifffile
from PIL import Image

ROOT = Path(__file__).parent / "fixtures"
Y, X = np.mgrid[:24, :32]
GRID = (1 + X // 8 + 4 * (Y // 8)).astype(np.uint8)
LINES = ((X % 8 == 7) & (X < 31)) | ((Y % 8 == 7) & (Y < 23))
PALETTE = np.array(
    [[i * 20 % 256, 255 - i * 9 % 256, i * 50 % 256] for i in range(256)], np.uint8
)
COLOR = PALETTE[GRID]
STACK = np.array([GRID + 20 * z for z in range(3)])


def path(name):
    (ROOT / name).parent.mkdir(parents=True, exist_ok=True)
    return ROOT / name


def tiff(name, array, **options):
    tifffile.imwrite(path(name), array, **{"software": False, **options})


def pillow(name, image, **options):
    (image if isinstance(image, Image.Image) else Image.fromarray(image)).save(
        path(name), **options
    )


def indexed(array, palette):
    image = Image.fromarray(array)
    image.putpalette(palette.tobytes())
    return image


def patch(name, old, new):
    content = path(name).read_bytes()
    assert old in content
    assert len(old) == len(new)
    path(name).write_bytes(content.replace(old, new))


def grid():
    """Images and templates whose stored values are GRID."""
    pillow("grid/8-bit.png", GRID)
    pillow("grid/16-bit.png", GRID.astype(np.uint16))
    pillow("grid/gray-as-rgba.png", np.dstack([GRID] * 3 + [np.full_like(GRID, 255)]))
    pillow("grid/gray-alpha.png", np.dstack([GRID, np.full_like(GRID, 255)]))
    pillow("grid/8-bit.bmp", GRID)
    pillow("grid/png-named.tif", GRID, format="PNG")
    for bits in (4, 12):
        tiff(
            f"grid/{bits}-bit.tif",
            GRID.astype("u1" if bits < 8 else "u2"),
            bitspersample=bits,
        )
    for kind in ("i1", "i2", "u4", "i4", "f2", "f4", "f8"):
        tiff(
            f"grid/{kind}-big-endian.tif",
            GRID.astype(kind),
            byteorder=">",
            compression="zlib",
        )
    for order, name in (("<", "little"), (">", "big")):
        for kind in ("u2", "f4"):
            options = {"compression": "lzw", "predictor": True, "byteorder": order}
            tiff(
                f"grid/{kind}-predictor-{name}.tif",
                GRID.astype(kind),
                rowsperstrip=5,
                **options,
            )
    tiff("grid/packbits.tif", GRID, compression="packbits")
    tiff("grid/lzw-tiles.tif", GRID, compression="lzw", tile=(16, 48))
    tiff("grid/tiled-bigtiff.tif", GRID, bigtiff=True, tile=(16, 16))
    with tifffile.TiffWriter(path("grid/thumbnail-first.tif")) as file:
        file.write(GRID[::4, ::4], subfiletype=1, metadata=None)
        file.write(GRID, metadata=None)
    lut = PALETTE.T.astype(np.uint16) * 257
    tiff("grid/imagej-lut.tif", GRID, imagej=True, colormap=lut)
    np.save(path("grid/big-endian.npy"), GRID.astype(">i2"))
    np.save(path("grid/fortran.npy"), np.asfortranarray(GRID.astype("f4")))
    np.save(path("grid/extra-axes.npy"), GRID[None, None, ..., None])
    # For each orientation, the stored array that a viewer turns into GRID.
    turned = [GRID[:, ::-1], GRID[::-1, ::-1], GRID[::-1], GRID.T, np.rot90(GRID)]
    turned += [GRID[::-1, ::-1].T, np.rot90(GRID, -1)]
    for code, array in enumerate(turned, 2):
        exif = Image.Exif()
        exif[274] = code
        pillow(f"grid/orientation-{code}.png", array, exif=exif)
    tiff("grid/orientation-6.tif", np.rot90(GRID), extratags=[(274, "H", 1, 6)])
    exif[274] = 6
    pillow("lossy/orientation-6.jpg", np.rot90(GRID), exif=exif, quality=100)
    tiff("lossy/jpeg.tif", GRID, compression="jpeg", compressionargs={"level": 100})


def colors():
    """Images that show COLOR. As templates, those with a palette are GRID."""
    for ending in ("png", "tif", "bmp"):
        pillow(f"palette/8-bit.{ending}", indexed(GRID, PALETTE))
        pillow(f"color/rgb.{ending}", COLOR)
    pillow("palette/4-bit.png", indexed(GRID, PALETTE[:16]), bits=4)
    planes = np.moveaxis(COLOR, -1, 0)
    options = {"photometric": "rgb", "planarconfig": "separate", "compression": "lzw"}
    tiff("color/planar-tiles.tif", planes, tile=(16, 16), metadata=None, **options)
    tiff("color/16-bit.tif", COLOR.astype("u2"), compression="zlib", predictor=True)
    np.save(path("color/rgb.npy"), COLOR)
    options = {
        "compression": "jpeg",
        "subsampling": (1, 1),
        "compressionargs": {"level": 100},
    }
    tiff("lossy/ycbcr.tif", COLOR, **options)
    tiff(
        "odd/white-is-zero.tif",
        GRID.astype("u2"),
        photometric="miniswhite",
        compression="zlib",
    )
    tiff("odd/signed.tif", GRID.astype("i2") - 6, compression="zlib")
    tiff("odd/large-ids.tif", GRID.astype("u4") * 300_000_007, compression="zlib")
    tiff(
        "odd/missing.tif",
        np.where(GRID == 1, np.nan, GRID / 16).astype("f4"),
        compression="zlib",
    )
    pillow("odd/transparent.png", np.dstack([GRID, 255 * np.uint8(GRID != 1)]))


def drawings():
    """Templates with the twelve squares of GRID, under any ids."""
    pillow("drawn/white-lines.png", np.uint8(255 * LINES))
    pillow("drawn/black-lines-1-bit.png", ~LINES)
    pillow("drawn/classes-1-and-2.png", np.uint8(1 + LINES))
    Image.fromarray(np.tile(np.uint8(255 * ~LINES), (3, 3))).rotate(20).save(
        jpeg := io.BytesIO(), "JPEG", quality=90
    )
    pillow("odd/once-a-jpeg.png", Image.open(jpeg))
    pillow("drawn/fax.tif", ~LINES, compression="group4")
    pillow(
        "drawn/lines-on-clear.png", np.dstack([0 * GRID] * 3 + [np.uint8(255 * LINES)])
    )
    pillow("drawn/zero-lines.png", GRID * ~LINES)
    pillow("drawn/colors-black-lines.png", COLOR * ~LINES[..., None])
    pillow(
        "drawn/colors-white-lines.png", np.where(LINES[..., None], np.uint8(255), COLOR)
    )
    pillow("lossy/drawing.jpg", np.uint8(255 * ~LINES), quality=60)
    pillow(
        "odd/smoothed.png",
        Image.fromarray(COLOR).resize((64, 48), Image.Resampling.BILINEAR),
    )


def stacks():
    """Three slices, GRID + 20 z."""
    gray = {"photometric": "minisblack", "compression": "zlib"}
    tiff("stack/pages.tif", STACK, metadata=None, **gray)
    tiff("stack/marked-rgb.tif", STACK, photometric="rgb", planarconfig="separate")
    tiff("stack/imagej-frames.tif", STACK, imagej=True, metadata={"axes": "TYX"})
    tiff(
        "stack/imagej-one-directory.tif",
        STACK,
        imagej=True,
        truncate=True,
        metadata={"axes": "ZYX"},
    )
    tiff("odd/marked-channels.tif", STACK, imagej=True, **gray)
    with Image.open(path("stack/imagej-frames.tif")) as whole:
        listing = {"description": whole.tag_v2[270]}
    pillow("grid/split-from-imagej.tif", GRID, **listing)
    pillow("grid/split-by-libtiff.tif", GRID, compression="tiff_lzw", **listing)
    twice = np.concatenate([STACK, STACK])
    tiff("refused/ambiguous_input-joined.tif", twice, metadata=None, **listing, **gray)
    np.save(path("stack/array.npy"), STACK)
    np.save(path("stack/fortran.npy"), np.asfortranarray(STACK))
    with zipfile.ZipFile(
        path("stack/from-a-mac.zip"), "w", zipfile.ZIP_DEFLATED
    ) as archive:
        members = {
            "__MACOSX/ä/._s9.png": b"\0\5\26\7",
            "ä/.DS_Store": b"\0",
            "ä/notes.txt": b"Etched.",
        }
        for z in (1, 2, 0):
            Image.fromarray(STACK[z]).save(content := io.BytesIO(), "PNG")
            members[f"ä/s{z + 9}.png"] = content.getvalue()
        for name, content in members.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    with zipfile.ZipFile(path("stack/zipped-tiff.zip"), "w") as archive:
        archive.writestr(
            zipfile.ZipInfo("pages.tif"), path("stack/pages.tif").read_bytes()
        )

    # STACK is channel 1 at time 1.
    hyper = np.zeros((2, 3, 2, 24, 32), np.uint8)
    hyper[1, :, 1] = STACK
    metadata = {"axes": "TZCYX", "unit": "nm", "spacing": 1500}
    tiff(
        "hyper/imagej.tif",
        hyper,
        imagej=True,
        resolution=(1 / 250, 1 / 500),
        metadata=metadata,
        **gray,
    )
    metadata = {
        "axes": "CTZYX",
        "PhysicalSizeX": 0.25,
        "PhysicalSizeY": 500,
        "PhysicalSizeYUnit": "nm",
    }
    metadata |= {
        "PhysicalSizeZ": 1.5,
        "UUID": "urn:uuid:00000000-0000-0000-0000-000000000000",
    }
    tiff(
        "hyper/ome.tif",
        hyper.transpose(2, 0, 1, 3, 4),
        ome=True,
        metadata=metadata,
        **gray,
    )
    tiff("odd/named-axes.tif", hyper[1], metadata={"axes": "ZCYX"}, **gray)
    tiff("odd/unnamed-axes.tif", hyper[1], **gray)
    for channel in range(2):
        data = "".join(
            f'<TiffData FirstC="{c}" IFD="0" PlaneCount="3"><UUID>{c}</UUID></TiffData>'
            for c in range(2)
        )
        sizes = (
            'DimensionOrder="XYZCT" SizeX="32" SizeY="24" SizeZ="3" SizeC="2" SizeT="1"'
        )
        xml = f'<OME UUID="{channel}"><Image><Pixels {sizes}>{data}</Pixels></Image></OME>'
        tiff(
            f"odd/ome-channel-{channel}.tif",
            hyper[1, :, channel],
            description=xml,
            metadata=None,
            **gray,
        )
    for name, last in (("preview", GRID[::2, ::2]), ("uneven", GRID[:, 1:])):
        with tifffile.TiffWriter(path(f"odd/{name}.tif")) as file:
            for page in (*STACK, last):
                file.write(page, metadata=None, **gray)


def microscopes():
    text = "[Scan]\r\nPixelWidth=2.5e-007\r\nPixelHeight=2.5e-007\r\n[Image]\r\nResolutionX=32\r\nResolutionY=24\r\n"
    tiff(
        "odd/fei.tif",
        np.vstack([GRID, np.full((5, 32), 200, np.uint8)]),
        extratags=[(34682, "s", 0, text)],
    )
    banner = np.full((12, 32), 255, np.uint8)
    banner[[0, -1]], banner[4:8, 3:9] = 0, 0
    text = b"0\r\nAP_PIXEL_SIZE\r\nPixel Size = 7.812 nm\r\nAP_WIDTH\r\nWidth = 8.000 \xb5m\r\n"
    ramp = np.tile(np.arange(256, dtype=np.uint16) * 257, (3, 1))
    ramp[:, 254] = 0, 65535, 0
    tiff(
        "odd/zeiss.tif",
        np.vstack([GRID, GRID, banner]),
        colormap=ramp,
        extratags=[(34118, "s", 0, text)],
    )


def refused():
    tiff(
        "refused/unsupported_file-cmyk.tif",
        np.dstack([GRID] * 4),
        photometric="separated",
        compression="zlib",
    )
    tiff("refused/unsupported_file-lzma.tif", GRID, compression="lzma")
    np.save(path("refused/unsupported_file-complex.npy"), np.zeros((2, 2), complex))
    np.save(
        path("refused/ambiguous_input-four-axes.npy"), np.zeros((2, 2, 5, 5), np.uint8)
    )
    frames = [Image.fromarray(plane) for plane in STACK]
    pillow(
        "refused/unsupported_file-animated.png",
        frames[0],
        save_all=True,
        append_images=frames[1:],
    )
    pillow("refused/not_an_image-picture.gif", GRID)
    tiff("refused/too_large-header.tif", GRID, metadata=None)
    for tag, size in ((256, 32), (257, 24)):
        old, new = (struct.pack("<HHII", tag, 4, 1, value) for value in (size, 16385))
        patch("refused/too_large-header.tif", old, new)
    np.save(path("refused/too_large-slices.npy"), np.zeros((1, 1, 1), np.uint8))
    patch("refused/too_large-slices.npy", b"(1, 1, 1), }    ", b"(10001, 1, 1), }")
    with zipfile.ZipFile(
        path("refused/ambiguous_input-two-folders.zip"), "w"
    ) as archive:
        for name in ("images/0.png", "truth/0.png"):
            archive.writestr(zipfile.ZipInfo(name), path("grid/8-bit.png").read_bytes())
    with zipfile.ZipFile(path("refused/too_large-bomb.zip"), "w") as archive:
        archive.writestr(zipfile.ZipInfo("0.tif"), bytes(12345), zipfile.ZIP_DEFLATED)
    patch(
        "refused/too_large-bomb.zip",
        struct.pack("<I", 12345),
        struct.pack("<I", 4_000_000_000),
    )


def polygons():
    """Templates that are GRID."""
    corners = {
        int(GRID[y, x]): (x, y) for y in range(0, 24, 8) for x in range(0, 32, 8)
    }
    rings = {
        i: [[x, y], [x + 8, y], [x + 8, y + 8], [x, y + 8], [x, y]]
        for i, (x, y) in corners.items()
    }
    features = [
        {
            "type": "Feature",
            "id": "a1",
            "geometry": {"type": "Polygon", "coordinates": [ring]},
        }
        for ring in rings.values()
    ]
    path("polygons/qupath.geojson").write_text(json.dumps(features))
    rows = [{**feature, "id": str(row)} for row, feature in enumerate(features)]
    path("polygons/geopandas.geojson").write_text(json.dumps({"features": rows}))
    annotations = [
        {"id": i, "image_id": 7, "segmentation": [np.ravel(ring[:4]).tolist()]}
        for i, ring in rings.items()
    ]
    annotations[0]["segmentation"] = {
        "size": [24, 32],
        "counts": [0, *[8, 16] * 7, 8, 592],
    }
    coco = {
        "images": [{"id": 7, "width": 32, "height": 24}],
        "annotations": annotations[::-1],
    }
    path("polygons/coco.json").write_text(json.dumps(coco))


if __name__ == "__main__":
    shutil.rmtree(ROOT, ignore_errors=True)
    for write in (grid, colors, drawings, stacks, microscopes, refused, polygons):
        write()
