"""Many plays of a scenario, on threads or on any executor."""

import json
import operator
import os
import threading
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor, Future, ThreadPoolExecutor, wait
from functools import partial
from typing import Any, Literal

from . import _native
from ._findings import Findings
from ._rules import Amount, Rules, Source, Value, spelled

# On Windows, a wait with no timeout does not hear Ctrl-C.
_POLL_SECONDS = 0.25

_thread = threading.local()


def sim(
    rules: Rules,
    *,
    runs: int | None = None,
    seed: int | None = None,
    precision: Amount | None = None,
    set: Mapping[str, Value] | None = None,
    measures: Mapping[str, str] | None = None,
    units: Literal["name", "template"] = "name",
    vary: Mapping[str, Iterable[Value]] | None = None,
    solve: Mapping[str, tuple[Amount, Amount]] | None = None,
    weights: Mapping[str, Amount] | None = None,
    round_robin: Sequence[str] | None = None,
    team_size: int | None = None,
    baseline: Rules | Findings | str | None = None,
    focus: str | None = None,
    target: Amount | None = None,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> Findings:
    """Plays the rules' `[scenario]` on many seeds, as `massforge sim` does.

    The arguments are that command's options, but `focus` and `target` are the two halves of
    `--for`. A `baseline` is earlier rules, earlier findings, or their JSON.

    The runs go to `workers` threads, one for each core by default. With an `executor` they go to
    that, and `workers` is how many tasks it can run at once. Neither changes the findings.
    `progress` is called with the runs that are done and an estimate of them all.
    """
    if target is not None and focus is None:
        raise ValueError("a `target` needs a `focus`, which names the figure that is to meet it")
    width = (os.cpu_count() or 1) if workers is None else workers
    if width < 1:
        raise ValueError("`workers` must be at least 1")
    study = {
        "runs": _whole(runs),
        "seed": _whole(seed),
        "precision": _amount(precision),
        "set": [{"key": key, "value": spelled(value)} for key, value in (set or {}).items()],
        "measures": [{"name": name, "formula": it} for name, it in (measures or {}).items()],
        "units": units,
        "question": _question(vary, solve, weights, round_robin, team_size),
        "focus": None if focus is None else {"name": focus, "target": _amount(target)},
    }
    earlier = baseline.json if isinstance(baseline, Findings) else baseline
    simulation = _native.Simulation(
        rules._project,
        json.dumps(study),
        earlier._project if isinstance(earlier, Rules) else earlier,
    )
    if executor is not None:
        earlier_source = earlier._source if isinstance(earlier, Rules) else None
        play = partial(_play_anywhere, rules._source, earlier_source)
        _drive(simulation, lambda task: executor.submit(play, task), width, progress)
    else:
        _drive_threads(simulation, width, progress)
    forms = simulation.findings()
    return Findings(json=forms["json"], csv=forms["csv"], html=forms["page"], text=forms["text"])


def _whole(number: int | None) -> int | None:
    return None if number is None else operator.index(number)


def _amount(amount: Amount | None) -> str | None:
    return None if amount is None else _native.parse_amount(spelled(amount))


def _question(
    vary: Mapping[str, Iterable[Value]] | None,
    solve: Mapping[str, tuple[Amount, Amount]] | None,
    weights: Mapping[str, Amount] | None,
    round_robin: Sequence[str] | None,
    team_size: int | None,
) -> dict[str, Any]:
    if sum(it is not None for it in (vary, solve, weights, round_robin)) > 1:
        raise ValueError("ask one of `vary`, `solve`, `weights` and `round_robin` at a time")
    if round_robin is not None:
        entrants = _listed("round_robin", round_robin)
        return {"round_robin": {"entrants": entrants, "team_size": _whole(team_size)}}
    if team_size is not None:
        raise ValueError("`team_size` needs a `round_robin`")
    if solve is not None:
        if len(solve) != 1:
            raise ValueError("`solve` takes one key")
        [(key, (low, high))] = solve.items()
        return {"solve": {"key": key, "low": _amount(low), "high": _amount(high)}}
    if weights is not None:
        if any(spelled(step).endswith("%") for step in weights.values()):
            raise ValueError("a step of `weights` is an amount to add, and not a percentage")
        return {"weights": [{"key": key, "step": _amount(step)} for key, step in weights.items()]}
    return {"vary": [{"key": key, "values": _listed(key, it)} for key, it in (vary or {}).items()]}


def _listed(name: str, values: Iterable[Value]) -> list[str]:
    if isinstance(values, str):
        raise TypeError(f"`{name}` takes a list of values, not one string")
    return [spelled(value) for value in values]


def _drive_threads(
    simulation: _native.Simulation, width: int, progress: Callable[[int, int], object] | None
) -> None:
    """No thread outlives the call, so a later fork has nothing to wait for."""
    idle = [simulation.worker() for _ in range(width)]

    def play(task: _native.Task) -> _native.Batch:
        worker = idle.pop()
        try:
            return worker.play(task)
        finally:
            idle.append(worker)

    with ThreadPoolExecutor(width, "massforge") as pool:
        try:
            _drive(simulation, lambda task: pool.submit(play, task), width, progress)
        finally:
            simulation.stop()


def _drive(
    simulation: _native.Simulation,
    submit: Callable[[_native.Task], Future[_native.Batch]],
    width: int,
    progress: Callable[[int, int], object] | None,
) -> None:
    futures: list[Future[_native.Batch]] = []
    try:
        while tasks := simulation.tasks(width):
            futures.clear()
            futures.extend(map(submit, tasks))
            for future in futures:
                while not future.done():
                    wait([future], _POLL_SECONDS)
                simulation.accept(future.result())
                if progress is not None:
                    progress(*simulation.extent())
    finally:
        for future in futures:
            future.cancel()


def _play_anywhere(source: Source, baseline: Source | None, task: _native.Task) -> _native.Batch:
    """A task needs nothing but its arguments, so one that is lost can be played again elsewhere."""
    if getattr(_thread, "sources", None) != (source, baseline):
        worker = _native.Worker(source.project(), baseline.project() if baseline else None)
        _thread.sources, _thread.worker = (source, baseline), worker
    kept: _native.Worker = _thread.worker
    return kept.play(task)
