"""Trains Stable-Baselines3's PPO on a task in the real Quake II, and exports it as ONNX.

pip install stable-baselines3
python examples/sb3/train.py
tickbridge run --task duel --controller sb3.onnx
"""

import argparse
import contextlib

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecMonitor, VecNormalize

# As near as can be to the defaults of tickbridge's own `ppo`, which has the same networks.
SETTINGS = {
    "learning_rate": 0.001,
    "gamma": 0.98,
    "gae_lambda": 0.9,
    "clip_range": 0.25,
    "ent_coef": 0.01,
    "n_steps": 64,
    "n_epochs": 6,
    "batch_size": 512,
    "policy_kwargs": {"net_arch": [96, 96]},
}


class Games(VecEnv):
    """Many games of a task, as the library's own kind of vector environment.

    An episode's first observation comes a step after the last one's end, and the learner takes
    that step for one in which nothing was earned.
    """

    def __init__(self, task: str, games: int) -> None:
        self.env = gymnasium.make_vec("bridge.gym:tickbridge/Task-v0", games, task=task)
        super().__init__(games, self.env.single_observation_space, self.env.single_action_space)

    def reset(self):
        return self.env.reset(seed=self._seeds[0])[0]

    def step_async(self, actions):
        self.actions = actions

    def step_wait(self):
        observations, rewards, terminated, truncated, _ = self.env.step(self.actions)
        infos = [{} for _ in rewards]
        for game in np.flatnonzero(terminated | truncated):
            infos[game]["terminal_observation"] = observations[game]
            infos[game]["TimeLimit.truncated"] = truncated[game]
        return observations, rewards, terminated | truncated, infos

    def close(self):
        self.env.close()

    def get_attr(self, attr_name, indices=None):
        return [getattr(self.env, attr_name)] * self.num_envs

    def env_is_wrapped(self, wrapper_class, indices=None):
        return [False] * self.num_envs

    set_attr = env_method = None  # PPO calls neither


class Exported(torch.nn.Module):
    """From observations as the task gives them to a score for each choice."""

    def __init__(self, model: PPO) -> None:
        super().__init__()
        self.policy, statistics = model.policy, model.get_vec_normalize_env().obs_rms
        self.mean = torch.tensor(statistics.mean, dtype=torch.float32)
        self.spread = torch.tensor(statistics.var + 1e-8, dtype=torch.float32).sqrt()

    def forward(self, observations):
        inputs = ((observations - self.mean) / self.spread).clamp(-10, 10)
        return self.policy.action_net(self.policy.mlp_extractor.forward_actor(inputs))


def new_model(games: Games, seed: int, **settings) -> PPO:
    """An untrained PPO that normalises what it sees and earns."""
    torch.set_num_threads(1)  # more are slower on networks this small
    env = VecNormalize(VecMonitor(games), gamma=SETTINGS["gamma"])
    return PPO("MlpPolicy", env, seed=seed, device="cpu", **SETTINGS | settings)


def export(model: PPO, file: str) -> None:
    """Writes one file, which holds no code. The library's own `save` pickles."""
    example = torch.zeros(1, *model.observation_space.shape)
    torch.onnx.export(Exported(model), (example,), file, dynamo=False)


def main() -> None:
    """Trains, exports, and says how to play the result."""
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--task", default="duel")
    parser.add_argument("--steps", type=int, default=1_000_000)
    parser.add_argument("--games", type=int, default=64)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--out", default="sb3.onnx")
    given = parser.parse_args()

    with contextlib.closing(Games(given.task, given.games)) as games:
        model = new_model(games, given.seed, verbose=1).learn(given.steps, log_interval=50)
    export(model, given.out)
    print(f"Play it: tickbridge run --task {given.task} --controller {given.out}")


if __name__ == "__main__":
    main()
