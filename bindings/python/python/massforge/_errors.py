"""Mistakes in rules."""

import json
from dataclasses import dataclass


@dataclass(frozen=True)
class Diagnostic:
    """An error or a warning, with its place if it has one."""

    message: str
    code: str
    file: str | None = None
    line: int | None = None
    column: int | None = None
    help: str | None = None


def diagnostics(lines: str, severity: str) -> list[Diagnostic]:
    """Those of one severity among the engine's JSON Lines."""
    parsed = (json.loads(line) for line in lines.split("\n") if line)
    return [Diagnostic(**line[severity]) for line in parsed if severity in line]


class RulesError(ValueError):
    """The rules, the scenario or the study have mistakes. It prints as the program shows them."""

    def __init__(self, message: str, lines: str) -> None:
        super().__init__(message, lines)
        self.diagnostics = diagnostics(lines, "error")

    def __str__(self) -> str:
        return str(self.args[0])
