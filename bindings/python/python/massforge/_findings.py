"""What a simulation found."""

import csv
import io
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from ._table import Table, framed

if TYPE_CHECKING:
    import pandas
    import polars

# The CSV puts a quote before text that a spreadsheet would take for a formula.
_GUARD = re.compile(r"^'(?=\s*[-=+@])")


def _text(cell: str) -> str:
    return _GUARD.sub("", cell)


_READERS: dict[str, Callable[[str], Any]] = {
    **dict.fromkeys(["team", "measure", "kind", "name"], _text),
    **dict.fromkeys(["runs", "lowest_seed", "highest_seed"], int),
    "exceeds_noise": "true".__eq__,
}


def _column(name: str, cells: list[str]) -> list[Any]:
    try:
        return [_READERS.get(name, float)(cell) if cell else None for cell in cells]
    except ValueError:
        # A key was varied over names or formulas.
        return [_text(cell) if cell else None for cell in cells]


@dataclass(frozen=True)
class Findings:
    """The answers of `sim`. They print as the program's tables, and show as its report."""

    json: str = field(repr=False)
    """As `massforge sim --json` prints it. `findings["solution"]` reads one of its keys."""
    csv: str = field(repr=False)
    html: str = field(repr=False)
    """The report, as one page."""
    text: str = field(repr=False)

    def __getitem__(self, key: str) -> Any:
        return json.loads(self.json)[key]

    @property
    def has_moved(self) -> bool:
        """Whether some figure has moved from the baseline by more than its noise."""
        return bool(json.loads(self.json).get("comparison", {}).get("moved"))

    def table(self) -> Table:
        """A row for each figure and answer, with the columns of the CSV."""
        names, *rows = csv.reader(io.StringIO(self.csv))
        columns = ([row[place] for row in rows] for place in range(len(names)))
        return Table(
            {_text(name): _column(name, it) for name, it in zip(names, columns, strict=True)}
        )

    def to_pandas(self) -> "pandas.DataFrame":
        """The `table` as a pandas frame."""
        return self.table().to_pandas()

    def to_polars(self) -> "polars.DataFrame":
        """The `table` as a Polars frame."""
        return self.table().to_polars()

    def __repr__(self) -> str:
        return self.text

    def _repr_html_(self) -> str:
        return framed(self.html, "The simulation's report")
