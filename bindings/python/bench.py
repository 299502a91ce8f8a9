"""Times `sim` from Python against the program: `python bench.py MASSFORGE RULES [RUNS]`.

Both must be release builds. Each side loads the rules and writes the JSON; they take turns.
"""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial

import massforge as mf

ROUNDS = 7


def timed(job: Callable[[], str]) -> tuple[str, float, float]:
    """Its result, its wall time, and the processor time of it and its children."""
    wall, processor = time.perf_counter(), sum(os.times()[:4])
    result = job().strip()
    return result, time.perf_counter() - wall, sum(os.times()[:4]) - processor


def main(program: str, rules: str, runs: str = "20000") -> None:
    def from_program(threads: int) -> str:
        command = [program, "sim", rules, "--json", "--runs", runs, "--threads", str(threads)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def from_python(threads: int) -> str:
        return mf.sim(mf.Rules.load(rules), runs=int(runs), workers=threads).json

    for threads in (1, 2):
        walls, processors = [], []
        for _ in range(ROUNDS):
            expected, their_wall, their_processor = timed(partial(from_program, threads))
            found, wall, processor = timed(partial(from_python, threads))
            if found != expected:
                sys.exit("the findings differ")
            walls.append(wall / their_wall)
            processors.append(processor / their_processor)
        print(
            f"{threads} threads: {statistics.median(walls):.2f} times the program's wall time, "
            f"{statistics.median(processors):.2f} times its processor time"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
