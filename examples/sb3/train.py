"""Trains Stable-Baselines3's PPO to dodge in the real Quake II, and saves it for policy.py.

pip install stable-baselines3
python examples/sb3/train.py
"""

import argparse
import statistics
from pathlib import Path

import gymnasium
import policy
import torch
from gymnasium.wrappers import TransformObservation, TransformReward
from stable_baselines3 import PPO

from bridge.arena.experiment import load
from bridge.dodge.task import dodge_problem
from bridge.lab.job import Job
from controllers import Controller, Spec

TEST_SEEDS = range(1000, 1020)


def make_env(engine: str, experiment: str) -> gymnasium.Env:
    """Inputs and rewards come in the game's units, and a network wants them near 1."""
    env = gymnasium.make("bridge.gym:tickbridge/Dodge-v0", engine=engine, experiment=experiment)
    problem = dodge_problem()
    env = TransformObservation(env, lambda seen: policy.scale(seen, problem), env.observation_space)
    return TransformReward(env, lambda reward: reward / problem.reward_scale)


def export(model: PPO, file: str) -> None:
    network = [*model.policy.mlp_extractor.policy_net, model.policy.action_net]
    linear = [layer for layer in network if isinstance(layer, torch.nn.Linear)]
    policy.save(
        [(each.weight.detach().numpy(), each.bias.detach().numpy()) for each in linear], file
    )


def fitness(engine: str, experiment: str, file: str) -> float:
    """Of the saved policy as a plug-in, on shots that it was not trained on."""
    plug_in = Spec(f"{Path(policy.__file__)}:Policy", (("file", file),))
    scores = Job(engine, load(experiment), plug_in).run(TEST_SEEDS)
    return statistics.mean(score.overall.fitness for score in scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--engine", default="quake2", choices=["quake2", "mock"])
    parser.add_argument("--experiment", default="yzd")
    parser.add_argument("--steps", type=int, default=2**17)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="ppo.safetensors")
    given = parser.parse_args()

    torch.set_num_threads(1)
    with make_env(given.engine, given.experiment) as env:
        # A rocket flies for ten ticks, so there is no need to look much further ahead.
        model = PPO("MlpPolicy", env, gamma=0.9, seed=given.seed, device="cpu")
        print("game minutes  fitness")
        while (done := model.num_timesteps) < given.steps:
            model.learn(min(max(1, done), given.steps - done), reset_num_timesteps=False)
            export(model, given.out)
            minutes = model.num_timesteps * Controller.period / 60
            score = fitness(given.engine, given.experiment, given.out)
            print(f"{minutes:12.1f}  {score:7.3f}", flush=True)


if __name__ == "__main__":
    main()
