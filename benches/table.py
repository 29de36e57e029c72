"""Tables whose cells are measured as they are printed."""

import re
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from subprocess import CalledProcessError
from typing import Generic, TypeVar

from ringcut import RingcutError

from scripts.harness import Refused

Column = TypeVar("Column")
FAILED = "failed"


@dataclass(frozen=True)
class Row(Generic[Column]):
    name: str
    cell: Callable[[Column], object]
    # The columns that would take minutes, or that have no meaning here.
    skipped: Sequence[str] = ()


@dataclass(frozen=True)
class Table(Generic[Column]):
    name: str
    columns: Mapping[str, Column]
    rows: Sequence[Row[Column]]

    def print(self, only: re.Pattern[str]) -> int:
        """Gives the number of cells that failed."""

        def is_wanted(row: Row[Column], column: str) -> bool:
            path = f"{self.name}/{row.name}/{column}"
            return column not in row.skipped and only.search(path) is not None

        columns = [name for name in self.columns if any(is_wanted(row, name) for row in self.rows)]
        if not columns:
            return 0
        print_line([self.name, *columns])
        print_line(["---", *["---:"] * len(columns)])
        failures = 0
        for row in self.rows:
            cells = [self.cell(row, name) if is_wanted(row, name) else "" for name in columns]
            failures += cells.count(FAILED)
            if any(cells):
                print_line([row.name, *cells])
        print()
        return failures

    def cell(self, row: Row[Column], column: str) -> str:
        try:
            return str(row.cell(self.columns[column]))
        except (Refused, RingcutError, AssertionError, CalledProcessError) as error:
            print(f"{self.name}/{row.name}/{column}: {error}", file=sys.stderr)
            return FAILED


def print_line(cells: Sequence[str]) -> None:
    print("|", " | ".join(cells), "|", flush=True)
