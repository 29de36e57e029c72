"""Zips a small data directory, for the tests of later releases to open.

It holds a finished job and a queued one of every kind. `expected/ID` is a finished job's array.
"""

import argparse
import tempfile
import zipfile
from pathlib import Path

from harness import Process, Stack


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("archive", type=Path, help="tests/service/fixtures/RELEASE.zip")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        stack, data = Stack(args.binary, Path(scratch), 64, 48, 3), Path(scratch) / "data"
        (data / "expected").mkdir(parents=True)
        with Process(args.binary, "serve", data) as server:
            parent = server.run("propagate", stack.fields(2))
            forms = stack.every_kind(parent)
            # Bytes after a PNG's end make the upload too large to be kept in the database.
            stack.images[2].write_bytes(stack.images[2].read_bytes() + bytes(300_000))
            forms[f"{parent['id']}/revise"] = [("images", stack.images[2])]
            for job in [parent, *(server.run(*form) for form in forms.items())]:
                if array := job["links"].get("marginal.npy") or job["links"].get("labels.npy"):
                    (data / "expected" / job["id"]).write_bytes(server.request("GET", array))
        with Process(args.binary, "serve", data, "--workers=0") as server:
            for form in forms.items():
                server.submit(*form)
            server.process.terminate()
            server.process.wait()
        with zipfile.ZipFile(args.archive, "w", zipfile.ZIP_DEFLATED, compresslevel=9) as archive:
            for path in sorted(path for path in data.rglob("*") if path.is_file()):
                archive.write(path, path.relative_to(data))


if __name__ == "__main__":
    main()
