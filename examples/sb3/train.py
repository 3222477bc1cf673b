"""Trains Stable-Baselines3's PPO on a task in the real Quake II, and exports it as ONNX.

pip install stable-baselines3
python examples/sb3/train.py
tickbridge run --task duel --controller sb3.onnx
"""

import argparse

import gymnasium
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.vec_env import VecEnv, VecMonitor, VecNormalize


class Games(VecEnv):
    """All the games of one engine, as the kind of vector environment that the library takes."""

    def __init__(self, task, games):
        self.env = gymnasium.make_vec(
            "bridge.gym:tickbridge/Task-v0", games, task=task, autoreset_mode="SameStep"
        )
        super().__init__(games, self.env.single_observation_space, self.env.single_action_space)
