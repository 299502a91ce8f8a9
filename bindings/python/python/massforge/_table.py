"""Columns on their way to a data frame, and pages on their way to a notebook."""

import html
from collections.abc import Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, Self

from numpy.typing import NDArray

if TYPE_CHECKING:
    import pandas
    import polars

Column = list[Any] | NDArray[Any]


class Table(Mapping[str, Column]):
    """Named columns of one length. A cell that does not apply is `None`."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self._columns = dict(columns)

    @classmethod
    def from_rows(cls, rows: Iterable[Mapping[str, Any]]) -> Self:
        """A column for each key of any row."""
        rows = list(rows)
        keys = dict.fromkeys(key for row in rows for key in row)
        return cls({key: [row.get(key) for row in rows] for key in keys})

    def __getitem__(self, name: str) -> Column:
        return self._columns[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._columns)

    def __len__(self) -> int:
        return len(self._columns)

    def __repr__(self) -> str:
        rows = max(map(len, self.values()), default=0)
        return f"<Table of {rows} rows: {', '.join(self)}>"

    def to_pandas(self) -> "pandas.DataFrame":
        """A pandas frame."""
        import pandas

        # As floats, which pandas would make of them, large seeds would lose digits.
        return pandas.DataFrame(
            {
                name: pandas.array(column) if _is_whole_with_gaps(column) else column
                for name, column in self.items()
            }
        )

    def to_polars(self) -> "polars.DataFrame":
        """A Polars frame."""
        import polars

        return polars.DataFrame(self._columns, strict=False)


def _is_whole_with_gaps(column: Column) -> bool:
    return isinstance(column, list) and set(map(type, column)) == {int, type(None)}


def framed(page: str, title: str) -> str:
    """A whole page for a notebook's cell, where its styles and script can touch nothing else."""
    return (
        f'<iframe title="{html.escape(title)}" sandbox="allow-scripts" '
        f'style="width:100%;height:720px;border:0" srcdoc="{html.escape(page)}"></iframe>'
    )
