"""Times a release build on generated data, beside its peers, and prints Markdown tables."""

import argparse
import re
import sys
import tempfile
import time
from pathlib import Path

from . import accuracy, clients, files, jobs, scaling
from .bench import Bench


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benches", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument(
        "only",
        nargs="?",
        default="",
        type=re.compile,
        help="a regular expression for the cells to measure, each named TABLE/ROW/COLUMN",
    )
    args, started = parser.parse_args(), time.perf_counter()
    with tempfile.TemporaryDirectory(prefix="ringcut-bench-") as scratch:
        bench = Bench(args.binary.resolve(), Path(scratch))
        parts = (jobs, clients, files, scaling, accuracy)
        failures = sum(table.print(args.only) for part in parts for table in part.tables(bench))
    print(f"The run took {time.perf_counter() - started:.0f} s.")
    if failures:
        sys.exit(f"{failures} cell(s) failed.")


if __name__ == "__main__":
    main()
