"""Each task through each interface, and each controller's tick, small and large. Linux only."""

import contextlib
import itertools
import os
import time

import gymnasium
import numpy as np

import tickbridge
from bridge.address import LOOPBACK, Address
from bridge.client.link import Link
from bridge.client.proxies import VectorProxy
from bridge.env.loop import interact, seeds_of
from bridge.protocol.messages import Hello
from bridge.tasks.catalogue import BUILT_INS, TaskSpec
from controllers import ControllerError, Spec
from controllers.loading import catalogue
from scripts.benchmarks import harness

TASKS = [*BUILT_INS, "gym:CartPole-v1"]
SIZES = 1, 64
SECONDS = 0.5
SEED = 190


def rate(steps, rows=1):
    """Rows a second, once the engines have started and the kernels are loaded."""
    list(itertools.islice(steps, 5))
    start, count = time.perf_counter(), 0
    while (seconds := time.perf_counter() - start) < SECONDS:
        next(steps)
        count += rows
    return count / seconds


def random_actions(problem, rows):
    draws = np.random.default_rng(SEED).integers(problem.discrete, size=(500, rows, problem.parts))
    return itertools.cycle(draws.reshape(-1, *problem.idle_actions(rows).shape))


def in_process(task, games, _port):
    with TaskSpec.of(task).open(games) as environment:
        controller = Spec("random").build(environment.problem, range(environment.rows))
        return rate(interact(environment, controller, seeds_of(SEED, games)), games)


def through_gymnasium(task, games, _port):
    envs = gymnasium.make_vec("bridge.gym:tickbridge/Task-v0", games, task=task)
    with contextlib.closing(envs):
        envs.reset(seed=SEED)
        return rate(map(envs.step, random_actions(envs.environment.problem, games)), games)


def over_tcp(task, games, port):
    with TaskSpec.of(task).open(games) as environment:
        hello = Hello(lockstep=True, agents=games, problem=environment.problem)
        with Link(Address(LOOPBACK, port), hello) as link:
            proxy = VectorProxy(environment, link)
            return rate(interact(environment, proxy, seeds_of(SEED, games)), games)


def through_pettingzoo(task):
    """Steps of the game, in which every player is an agent."""
    with contextlib.closing(tickbridge.parallel_env(task)) as env:

        def steps():
            env.reset(seed=SEED)
            for actions in random_actions(env.environment.problem, env.max_num_agents):
                yield (
                    env.step(dict(zip(env.agents, actions, strict=True)))
                    if env.agents
                    else env.reset()
                )

        return rate(steps())


def tick_microseconds(name, games):
    """CPU time in the controller alone, on dodge or else on a duel."""
    for task in "dodge", "duel":
        with TaskSpec.of(task).open(games) as environment, contextlib.suppress(ControllerError):
            controller = Spec(name).build(environment.problem, range(games))
            step, times = environment.reset(seeds_of(SEED, games)), []
            for _ in range(300):
                start = time.thread_time()
                actions = controller.act(*step)
                times.append(time.thread_time() - start)
                step = environment.step(actions)
            return np.mean(times[5:]) * 1e6
    raise ValueError(f"{name} plays neither task")


def main():
    os.sched_setaffinity(0, [harness.CORES[0]])
    print(f"Steps a second at {SIZES} games: in process, Gymnasium, TCP; and PettingZoo at one")
    with harness.daemon("--controller", "random") as (_, port):
        for task in TASKS:
            ways = in_process, through_gymnasium, over_tcp
            cells = [" / ".join(f"{way(task, n, port):,.0f}" for n in SIZES) for way in ways]
            print(
                f"| `{task}`", *cells, f"{through_pettingzoo(task):,.0f} |", sep=" | ", flush=True
            )
    print(f"Microseconds a tick, at {SIZES} rows")
    for name in catalogue.BUILT_INS:
        print(f"| `{name}` |", *(f"{tick_microseconds(name, n):,.0f} |" for n in SIZES), flush=True)


if __name__ == "__main__":
    main()
