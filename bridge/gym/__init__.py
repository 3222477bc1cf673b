"""Gymnasium environments. Importing this registers them.

gymnasium.make("bridge.gym:tickbridge/Dodge-v0", engine="quake2", experiment="yd")
"""

import gymnasium

gymnasium.register(
    "tickbridge/Dodge-v0",
    "bridge.gym.dodge:DodgeEnv",
    vector_entry_point="bridge.gym.dodge:DodgeBatch",
)
gymnasium.register(
    "tickbridge/Grid-v0",
    "bridge.gym.grid:GridEnv",
    vector_entry_point="bridge.gym.grid:GridBatch",
    max_episode_steps=1000,
)
gymnasium.register(
    "tickbridge/Remote-v0",
    "bridge.gym.remote:RemoteEnv",
    vector_entry_point="bridge.gym.remote:RemoteBatch",
    nondeterministic=True,
    disable_env_checker=True,  # it asks for the spaces, which would make `make` wait for an engine
)
