"""Deterministic attributes, effects and abilities for crowds, and simulations that balance them.

Load `Rules`. Then `run` their scenario, `sim` it over many seeds, or drive a `World` yourself.
"""

from ._errors import Diagnostic, RulesError
from ._findings import Findings
from ._rules import Rules
from ._run import Replay, Run, replay, run
from ._sim import sim
from ._table import Table
from ._world import World

__all__ = [
    "Diagnostic",
    "Findings",
    "Replay",
    "Rules",
    "RulesError",
    "Run",
    "Table",
    "World",
    "replay",
    "run",
    "sim",
]
