"""Rules files."""

import json
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from decimal import Decimal
from functools import cached_property
from pathlib import Path
from typing import Any, Self, SupportsFloat, SupportsIndex, TypeAlias

import numpy

from . import _native
from ._errors import Diagnostic, diagnostics

Amount: TypeAlias = SupportsFloat | str | timedelta
"""A number, a time, or text such as `"1.5s"` or `"50%"`."""

Value: TypeAlias = Amount | Sequence["Value"] | Mapping[str, "Value"]
"""What a key of a rules file can be set to. Text may be a name or a formula."""


def seconds(span: Amount) -> float | str:
    """A span of time as the native half takes it."""
    if isinstance(span, timedelta):
        return span.total_seconds()
    return span if isinstance(span, str) else float(span)


def spelled(value: Value, *, quoted: bool = False) -> str:
    """A value as `--set` takes it."""
    if isinstance(value, numpy.ndarray | numpy.generic):
        value = value.tolist()
    match value:
        case str():
            return json.dumps(value, ensure_ascii=False) if quoted else value
        case bool():
            return str(value).lower()
        case timedelta():
            return spelled(value.total_seconds())
        case Mapping():
            pairs = (f"{json.dumps(k)} = {spelled(v, quoted=True)}" for k, v in value.items())
            return f"{{ {', '.join(pairs)} }}"
        case Sequence():
            return f"[{', '.join(spelled(item, quoted=True) for item in value)}]"
        case SupportsIndex() | Decimal():
            return str(value)
        case _:
            return numpy.format_float_positional(float(value), precision=6, trim="-")


@dataclass(frozen=True)
class Source:
    """All that makes a project, as plain data that another machine can use."""

    main: str
    files: tuple[tuple[str, bytes], ...]
    settings: tuple[tuple[str, str], ...] = ()

    def project(self) -> _native.Project:
        return _native.Project(self.main, dict(self.files), self.settings)


class Rules:
    """A rules file with its includes, sheets and scenario.

    It is immutable, and holds the files' contents, so a pickle works where they do not exist.
    Make one with `load` or `from_toml`, which raise `RulesError` for any mistake.
    """

    def __init__(self, source: Source) -> None:
        self._source = source
        self._project = source.project()
        self._warnings = diagnostics(self._project.check(), "warning")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Reads a file, and all that it names."""
        names = _native.Project.files_of(path)
        files = {name: Path(name).read_bytes() for name in names}
        return cls(Source(names[0], tuple(files.items())))

    @classmethod
    def from_toml(cls, text: str, files: Mapping[str, str | bytes] | None = None) -> Self:
        """Reads text. `files` are its includes and sheets, by the names that it gives them."""
        named = {**(files or {}), "<text>": text}
        encoded = ((name, it.encode() if isinstance(it, str) else it) for name, it in named.items())
        return cls(Source("<text>", tuple(encoded)))

    def with_values(self, values: Mapping[str, Value]) -> Self:
        """The rules with these keys replaced, as in `{"effects.poison.duration": 12}`."""
        added = tuple((key, spelled(value)) for key, value in values.items())
        return type(self)(replace(self._source, settings=self._source.settings + added))

    @property
    def warnings(self) -> list[Diagnostic]:
        """What `massforge check` warns of."""
        return list(self._warnings)

    @property
    def attributes(self) -> list[str]:
        """The attributes' names, in the order of the files."""
        return list(self._definitions["attributes"])

    @property
    def effects(self) -> list[str]:
        """The effects' names, in the order of the files."""
        return list(self._definitions["effects"])

    @property
    def abilities(self) -> list[str]:
        """The abilities' names, in the order of the files."""
        return list(self._definitions["abilities"])

    @property
    def templates(self) -> list[str]:
        """The templates' names, in the order of the files."""
        return list(self._definitions["templates"])

    def show(self, name: str, owner: str | None = None) -> str:
        """A definition as it was resolved, with its tooltip worded for the template `owner`."""
        return self._project.show(name, owner)

    def meta(self, key: str) -> Any:
        """The `meta` of a definition such as `"abilities.whip"`, or `None`."""
        table, name = self._find(key)
        return json.loads(self._definitions[table][name])

    @cached_property
    def _definitions(self) -> dict[str, dict[str, str]]:
        return {table: dict(each) for table, each in self._project.definitions().items()}

    def _find(self, key: str) -> tuple[str, str]:
        table, _, name = key.partition(".")
        if name not in self._definitions.get(table, ()):
            raise ValueError(f"the rules do not define `{key}`; write it as in `abilities.whip`")
        return table, name

    def __reduce__(self) -> tuple[type[Self], tuple[Source]]:
        return type(self), (self._source,)

    def __repr__(self) -> str:
        return f"<Rules of {self._source.main}>"
