"""Gymnasium environments. Importing this registers them.

gymnasium.make("bridge.gym:tickbridge/Task-v0", task="gather")
"""

import gymnasium

gymnasium.register(
    "tickbridge/Task-v0",
    "bridge.gym.tasks:TaskEnv",
    vector_entry_point="bridge.gym.tasks:TaskVectorEnv",
)
gymnasium.register(
    "tickbridge/Dodge-v0",
    "bridge.gym.tasks:DodgeEnv",
    vector_entry_point="bridge.gym.tasks:DodgeVectorEnv",
)
gymnasium.register(
    "tickbridge/Grid-v0",
    "bridge.gym.grid:GridEnv",
    vector_entry_point="bridge.gym.grid:GridVectorEnv",
    max_episode_steps=1000,
)
gymnasium.register(
    "tickbridge/Remote-v0",
    "bridge.gym.remote:RemoteEnv",
    vector_entry_point="bridge.gym.remote:RemoteVectorEnv",
    nondeterministic=True,
    disable_env_checker=True,  # it asks for the spaces, which would make `make` wait for an engine
)
