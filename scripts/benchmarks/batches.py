"""What `tickbridge run` does on one core, set-up of each run included."""

import os
import time

import numpy as np
from threadpoolctl import threadpool_limits

from bridge.arena.engines import open_arena
from bridge.arena.environment import DodgeEnvironment, scores_in
from bridge.arena.experiment import NAMED
from bridge.dodge.task import dodge_problem
from bridge.lab.job import Job
from controllers import Controller, Spec
from quake2_quagent.level import REST_HEIGHT, arena
from quake2_quagent.server import Server
from scripts.benchmarks.harness import CORES, compare
from scripts.benchmarks.peers import reservoir


def rate(work, count):
    start = time.perf_counter()
    work()
    return count / (time.perf_counter() - start)


class Sidestep(Controller):
    """A plug-in that costs nothing itself. Its runs are played one by one."""

    def act(self, observation, reward):
        return int(observation[0])


def runs(engine, experiment, count, controller="sarn-40"):
    job = Job(engine, NAMED[experiment], Spec.of(controller))
    return rate(lambda: job.run(range(count)), count * job.experiment.duration * 10)


def ticks_alone():
    controller = Spec("sarn-40").build(dodge_problem(), [0])
    with open_arena("quake2", NAMED["long"], [0]) as started:
        return rate(
            lambda: scores_in(DodgeEnvironment.around(started, controller.problem), controller, []),
            3600,
        )


def reservoir_steps(count=50_000):
    step, inputs = reservoir().step, np.ones(4)
    return rate(lambda: [step(inputs) for _ in range(count)], count)


def empty_frames(count=20_000):
    with Server(arena()) as server:
        for x in 0, 650:
            server.join("bot", (x, 0, REST_HEIGHT))
        return rate(lambda: all(server.step() for _ in range(count)), count)


def main():
    os.sched_setaffinity(0, CORES[-1:])
    threadpool_limits(1)
    runs("mock", "yzd", 1)  # loads the kernels
    compare(
        "40 runs of yzd on the mock, sarn-40 and physics",
        "ticks/s",
        ("a bare reservoirpy step of 40 nodes", reservoir_steps),
        tickbridge=lambda: runs("mock", "yzd", 40),
        plug_in=lambda: runs("mock", "yzd", 40, Sidestep),
    )
    compare(
        "Quake II with sarn-40; real time is 10 ticks/s",
        "ticks/s",
        ("the shim with an empty round trip", empty_frames),
        yzd=lambda: runs("quake2", "yzd", 20),
        long=lambda: runs("quake2", "long", 7),
        without_start_up=ticks_alone,
    )


if __name__ == "__main__":
    main()
