"""Executors, forks, the GIL and Ctrl-C."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy
import pytest
from distributed import Client, LocalCluster

import massforge as mf

POWER = "templates.orc.attributes.power"

# Each of its steps after the first would take hours.
ENDLESS = """
attributes.health = { default = 1000000000, lethal = true }
effects.itch = { duration = "infinite", period = "10ms", on_pulse = [{ damage = 0.001 }] }
abilities.poke = { targeting = "other", cooldown = "10ms", on_execute = [{ damage = 0.001 }] }
templates.unit = { effects = ["itch"], abilities = ["poke"], rotation = [{ use = "poke" }] }
scenario.steps = [
  { spawn = "unit", as = "a", count = 100 },
  { spawn = "unit", as = "b", count = 100 },
  { fight = { red = "a", blue = "b" }, limit = "1000h", fps = 10 },
]
"""


def test_a_dask_cluster_that_loses_a_worker_finds_the_same(grove: mf.Rules, tmp_path: Path) -> None:
    with (
        LocalCluster(  # type: ignore[no-untyped-call]
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            local_directory=tmp_path,
        ) as cluster,
        Client(cluster) as client,  # type: ignore[no-untyped-call]
    ):
        killed: list[int] = []
        workers = client.run(os.getpid)

        def kill_a_busy_worker(done: int, total: int) -> None:
            busy = [worker for worker, tasks in client.processing().items() if tasks]
            if busy and not killed:
                killed.append(workers[busy[0]])
                os.kill(killed[0], signal.SIGKILL)

        spread = mf.sim(
            grove,
            runs=48,
            vary={POWER: [8, 12]},
            executor=client.get_executor(),
            workers=2,
            progress=kill_a_busy_worker,
        )
    assert killed
    assert spread == mf.sim(grove, runs=48, vary={POWER: [8, 12]}, workers=1)


def test_a_fork_after_threads_simulates_too(grove: mf.Rules) -> None:
    before = set(threading.enumerate())
    earlier = grove.with_values({POWER: 9})
    threaded = mf.sim(grove, runs=40, baseline=earlier, workers=4)
    assert set(threading.enumerate()) <= before
    with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
        child = pool.submit(mf.sim, grove, runs=40, baseline=earlier, workers=4)
        assert child.result(timeout=300) == threaded
        assert mf.sim(grove, runs=40, baseline=earlier, executor=pool) == threaded


def advance() -> None:
    world = mf.World(mf.Rules.from_toml(ENDLESS))
    world.spawn("unit", 200)
    world.advance("1000h")


def command() -> None:
    world = mf.World(mf.Rules.from_toml(ENDLESS))
    world.perform({"damage": 0, "times": 1000}, numpy.repeat(world.spawn("unit"), 10**7))


@pytest.mark.parametrize(
    "work",
    [
        advance,
        command,
        lambda: mf.run(mf.Rules.from_toml(ENDLESS)),
        lambda: mf.sim(mf.Rules.from_toml(ENDLESS), workers=2),
    ],
)
def test_another_thread_runs_meanwhile_and_its_ctrl_c_stops_the_work(
    work: Callable[[], object],
) -> None:
    def interrupt() -> None:
        start = time.process_time()
        while time.process_time() < start + 1:
            time.sleep(0.01)
        signal.raise_signal(signal.SIGINT)

    before = set(threading.enumerate())
    # A shell ignores the signal for a job in the background.
    former = signal.signal(signal.SIGINT, signal.default_int_handler)
    thread = threading.Thread(target=interrupt)
    thread.start()
    with pytest.raises(KeyboardInterrupt):
        work()
    thread.join()
    signal.signal(signal.SIGINT, former)
    assert set(threading.enumerate()) <= before
