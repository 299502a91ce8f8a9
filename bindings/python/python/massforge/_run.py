"""One play of a scenario, or of a recording."""

import json
from dataclasses import dataclass, field
from typing import Any

from . import _native
from ._errors import Diagnostic
from ._rules import Amount, Rules, seconds
from ._table import Table, framed


@dataclass(frozen=True)
class Run:
    """What a play found. Its tables have the keys of `massforge run --json`."""

    rules: Rules
    seed: int | None
    """The one that replaced the scenario's, if any did."""
    passed: bool
    """Whether every check held and every replay agreed."""
    time: float
    """The game time at the end, in seconds."""
    state_hash: int
    checks: Table = field(repr=False)
    fights: Table = field(repr=False)
    replays: Table = field(repr=False)
    events: Table = field(repr=False)
    """Empty unless they were asked for."""
    warnings: list[Diagnostic] = field(repr=False)

    def log(self) -> str:
        """The combat log. The scenario is played again for it, with the same result."""
        return _native.play("log", self.rules._project, self.seed)

    def html(self) -> str:
        """The report, as one page. The scenario is played again for it, with the same result."""
        return _native.play("page", self.rules._project, self.seed)

    def _repr_html_(self) -> str:
        return framed(self.html(), "The play's report")


def run(
    rules: Rules, *, seed: int | None = None, events: bool = False, verify: bool = False
) -> Run:
    """Plays the rules' `[scenario]`. A failed check does not stop it, and raises nothing.

    `events` keeps every event. `verify` replays it with reloads, rollbacks and other frames.
    """
    lines = _by_kind(_native.play("json", rules._project, seed, events=events, verify=verify))
    summary = lines["summary"][0]["summary"]
    checks, replays = lines.get("check", []), lines.get("verify", [])
    return Run(
        rules=rules,
        seed=seed,
        passed=all(line["ok"] for line in checks + replays),
        time=summary["time"],
        state_hash=int(summary["hash"], 16),
        checks=Table.from_rows(checks),
        fights=Table.from_rows(line["fight"] for line in lines.get("fight", [])),
        replays=Table.from_rows(replays),
        events=Table.from_rows(lines.get("event", [])),
        warnings=[Diagnostic(**line["warning"]) for line in lines.get("warning", [])],
    )


@dataclass(frozen=True)
class Replay:
    """What the replay of a recording found."""

    recording: bytes = field(repr=False)
    rules: Rules | None
    """Those that replaced the recorded ones, if any did."""
    until: float | str | None
    passed: bool
    """Whether every hash that was checked agreed."""
    time: float
    """The game time at which it stopped, in seconds."""
    state_hash: int
    findings: dict[str, Any]
    """The `replay` line of `massforge replay --json`."""
    events: Table = field(repr=False)
    """Empty unless they were asked for."""

    def log(self) -> str:
        """The combat log. The recording is played again for it."""
        return _native.replay("log", self.recording, _project(self.rules), self.until)

    def html(self) -> str:
        """The report, as one page. The recording is played again for it."""
        return _native.replay("page", self.recording, _project(self.rules), self.until)

    def _repr_html_(self) -> str:
        return framed(self.html(), "The replay's report")


def replay(
    recording: bytes,
    *,
    rules: Rules | None = None,
    until: Amount | None = None,
    events: bool = False,
) -> Replay:
    """Plays a recording, to its end or until a game time. Under other `rules` it checks no hash."""
    end = None if until is None else seconds(until)
    lines = _by_kind(_native.replay("json", recording, _project(rules), end, events=events))
    findings = lines["replay"][0]["replay"]
    return Replay(
        recording=recording,
        rules=rules,
        until=end,
        passed=findings["ok"],
        time=findings["time"],
        state_hash=int(lines["summary"][0]["summary"]["hash"], 16),
        findings=findings,
        events=Table.from_rows(lines.get("event", [])),
    )


def _project(rules: Rules | None) -> _native.Project | None:
    return None if rules is None else rules._project


def _by_kind(played: str) -> dict[str, list[dict[str, Any]]]:
    """JSON Lines, by the first key of each."""
    lines: dict[str, list[dict[str, Any]]] = {}
    for text in played.split("\n")[:-1]:
        line = json.loads(text)
        lines.setdefault(next(iter(line)), []).append(line)
    return lines
