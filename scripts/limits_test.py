"""Takes the service to the limits of its memory, its open files and its disk, on Linux.

`disk` mounts a small tmpfs, so run it as `unshare --map-root-user --mount python3 ...`.
"""

import argparse
import json
import os
import shutil
import struct
import subprocess
import tempfile
import time
import zipfile
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

from harness import Field, Process, Refused, Stack

# The cap counts all that is mapped for writing, so the allocator must not reserve far ahead.
CAPPED = ["env", "MIMALLOC_ARENA_RESERVE=32MiB", "prlimit", f"--data={1 << 30}", "--nofile=256"]
MEMORY = "--memory=500MB"


def blank_png(path: Path, side: int, rows: int) -> Path:
    """A square PNG that holds only `rows` of the rows that it claims."""

    def chunk(content: bytes) -> bytes:
        return (
            struct.pack(">I", len(content) - 4) + content + struct.pack(">I", zlib.crc32(content))
        )

    deflate = zlib.compressobj(1)
    pixels = b"".join(deflate.compress(bytes(side + 1)) for _ in range(rows)) + deflate.flush()
    header = b"IHDR" + struct.pack(">IIBBBBB", side, side, 8, 0, 0, 0, 0)
    path.write_bytes(
        b"\x89PNG\r\n\x1a\n" + b"".join(map(chunk, [header, b"IDAT" + pixels, b"IEND"]))
    )
    return path


def blank_npy(path: Path, shape: tuple[int, int, int]) -> Path:
    header = f"{{'descr': '|u1', 'fortran_order': False, 'shape': {shape}}}".ljust(117) + "\n"
    path.write_bytes(b"\x93NUMPY\x01\x00" + struct.pack("<H", len(header)) + header.encode())
    os.truncate(path, 128 + shape[0] * shape[1] * shape[2])
    return path


def refusal(server: Process, kind: str, fields: Sequence[Field]) -> str:
    try:
        job = server.submit(kind, fields)
    except Refused as refused:
        return f"{refused.status} {json.loads(refused.body)['code']}"
    raise AssertionError(f"accepted: {job}")


def refusals(binary: Path, root: Path) -> None:
    """What is too large is refused before it takes memory."""
    stack = Stack(binary, root, 64, 48, 2)
    image: Field = ("images", stack.images[0])
    template: Field = ("template", stack.truths[0])
    claim, bomb = (
        blank_png(root / "claim.png", 60_000, 1),
        blank_png(root / "bomb.png", 16_384, 16_384),
    )
    with zipfile.ZipFile(root / "bomb.zip", "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.write(blank_npy(root / "wide.npy", (2, 16_384, 16_384)), "wide.npy")
    (text := root / "long.txt").write_bytes(b"1 2 3 4 5 6 7 8\n" * 8_000_000)
    (shapes := root / "long.geojson").write_bytes(b'{"features": [' + b"[0]," * 32_000_000 + b"0]}")
    cases: dict[str, tuple[str, list[Field]]] = {
        "a header that claims 60,000 x 60,000": ("propagate", [template, ("images", claim)]),
        "a blank 16,384 x 16,384 slice": ("propagate", [template, ("images", bomb)]),
        "the same under a small crop": (
            "propagate",
            [template, ("images", bomb), ("crop", "0,0,64,48")],
        ),
        "the same as the template": ("propagate", [("template", bomb), image]),
        "the same as scribbles": ("sample", [("image", stack.images[0]), ("scribbles", bomb)]),
        "the same as labels to score": ("evaluate", [("labels", bomb), ("truth", bomb)]),
        "the same in a zip": ("propagate", [template, ("images", root / "bomb.zip")]),
        "10,001 files": ("propagate", [template, *[image] * 10_001]),
        "a template of 128 MB of text": ("propagate", [("template", text), image]),
        "a template of 128 MB of JSON": ("propagate", [("template", shapes), image]),
        "a field of 20 MB": ("propagate", [template, image, ("metadata", "x" * 20_000_000)]),
    }
    with Process(binary, "serve", root / "data", MEMORY, under=CAPPED) as server:
        for name, case in cases.items():
            started = time.perf_counter()
            answer = refusal(server, *case)
            took, peak = time.perf_counter() - started, server.megabytes("VmHWM")
            print(f"{name}: {answer} in {1000 * took:.0f} ms, peak {peak:.0f} MB")
            assert answer.split()[0] in ("413", "422")
        server.run("propagate", stack.fields(2))


def upload(binary: Path, root: Path) -> None:
    """An upload larger than the memory cap goes to disk as it arrives."""
    stack, slices = (
        Stack(binary, root, 750, 525, 1),
        blank_npy(root / "all.npy", (10_000, 525, 750)),
    )
    with Process(binary, "serve", root / "data", MEMORY, "--workers=0", under=CAPPED) as server:
        call = ["curl", "--silent", "--fail-with-body", f"{server.url}/v1/jobs/propagate"]
        call += ["-F", f"template=@{stack.truths[0]}", "-F", f"images=@{slices}"]
        assert json.loads(subprocess.check_output(call))["slices"] == 10_000
        print(
            f"{slices.stat().st_size / 1e9:.1f} GB accepted, peak {server.megabytes('VmHWM'):.0f} MB"
        )


def crowd(binary: Path, root: Path) -> None:
    """More clients than open files, and more work than memory: all wait their turn."""
    small, large = Stack(binary, root, 160, 120, 2), Stack(binary, root, 2000, 1500, 2)
    ballast = root / "long.png"
    ballast.write_bytes(small.images[0].read_bytes() + bytes(1_000_000))
    quick: list[Field] = [
        ("template", small.truths[0]),
        ("images", ballast),
        ("topology", "strict"),
    ]
    forms = [large.fields(2)] * 4 + [quick] * 600
    with (
        Process(binary, "serve", root / "data", MEMORY, "--workers=8", under=CAPPED) as server,
        ThreadPoolExecutor(len(forms)) as clients,
    ):
        jobs = list(clients.map(lambda form: server.run("propagate", form), forms))
        print(f"{len(jobs)} jobs at once succeeded, peak {server.megabytes('VmHWM'):.0f} MB")


def disk(binary: Path, root: Path) -> None:
    """Another program fills the disk while a job runs."""
    stack, small = Stack(binary, root, 160, 120, 10), root / "small"
    small.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=160m", "tmpfs", small], check=True)
    try:
        with Process(binary, "serve", small / "data") as server:
            for left in (16 << 20, 0):
                finished = server.run("propagate", stack.fields(300))
                expected, paused = (
                    server.digest(finished),
                    server.submit("propagate", stack.fields(300)),
                )
                with suppress(OSError):
                    (small / "filler").write_bytes(bytes(shutil.disk_usage(small).free - left))
                assert refusal(server, "propagate", stack.fields(2)) == "507 disk_full"
                time.sleep(3)
                assert server.digest(finished) == expected
                server.request("DELETE", finished["links"]["self"])
                server.kill()
                server.start()
                assert (
                    json.loads(server.request("GET", paused["links"]["self"]))["finished_at"]
                    is None
                )
                (small / "filler").unlink()
                assert server.digest(server.succeeded(paused)) == expected
                print(
                    f"{left >> 20} MiB left: 507; read, deleted and restarted; the paused job went on"
                )
    finally:
        subprocess.run(["umount", small], check=True)


def main() -> None:
    checks = {check.__name__: check for check in (refusals, upload, crowd, disk)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("checks", nargs="+", choices=checks)
    args = parser.parse_args()
    for name in args.checks:
        with tempfile.TemporaryDirectory() as scratch:
            checks[name](args.binary, Path(scratch))


if __name__ == "__main__":
    main()
