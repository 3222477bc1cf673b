"""The servers that the daemon is measured against. Usage: peers echo | godot N | lean"""

import asyncio
import contextlib
import os
import socket
import sys

import numpy as np

NODES, HISTORY, ACTIONS = 40, 10, 3
SCALE, SHIFT = np.array([2, 2, 0.01, 0.01]), np.array([-1, -1, 0, 0])
DECAY = 0.1 * 0.7 ** np.arange(1, HISTORY + 1)


def reservoir():
    from reservoirpy.nodes import Reservoir

    node = Reservoir(NODES, sr=0.7, rc_connectivity=0.05, input_connectivity=0.2, seed=1)
    node.step(np.zeros(4))
    return node


class OneLearner:
    """SARN as a user would assemble it for one bot: reservoirpy, and numpy for the trace."""

    def __init__(self):
        self.reservoir = reservoir()
        self.weights = np.full((ACTIONS, NODES), 0.5)
        self.trace, self.credit = np.zeros((HISTORY, NODES)), np.zeros((ACTIONS, HISTORY))

    def act(self, observations, rewards):
        feedback = min(1.0, max(-1.0, (rewards[0] + 0.5) / 100))
        self.weights += (self.credit * (feedback * DECAY)) @ self.trace
        self.weights.clip(0, 1, out=self.weights)
        stimuli = self.reservoir.step(observations[0] * SCALE + SHIFT)
        activities = self.weights @ stimuli
        action = activities.argmax()
        margins = (activities[action] - activities) / NODES
        self.trace[1:], self.credit[:, 1:] = self.trace[:-1], self.credit[:, :-1]
        self.trace[0], self.credit[:, 0] = stimuli, 0
        self.credit[action, 0] = max(0.0, 1 - 10 * (margins @ margins) ** 0.5)
        return np.array([action])


class LeanLearner:
    """Less than SARN, as a user in a hurry would write it: one trace, and no winner strength."""

    def __init__(self):
        self.reservoir = reservoir()
        self.weights, self.trace = np.full((ACTIONS, NODES), 0.5), np.zeros((ACTIONS, NODES))

    def act(self, observations, rewards):
        self.weights += 0.1 * min(1.0, max(-1.0, (rewards[0] + 0.5) / 100)) * self.trace
        stimuli = self.reservoir.step(observations[0] * SCALE + SHIFT)
        action = (self.weights @ stimuli).argmax()
        self.trace *= 0.7
        self.trace[action] += stimuli
        return np.array([action])


class BatchedLearner:
    """The same work for many agents at once: a sparse reservoir for each, and the trace."""

    def __init__(self, agents):
        from scipy import sparse

        shape = (NODES, NODES + 5)
        blocks = [sparse.random_array(shape, density=0.067, rng=agent) for agent in range(agents)]
        self.links = sparse.block_diag(blocks, "csr") * 0.5
        self.sources = np.ones((agents, NODES + 5))
        self.weights = np.full((agents, ACTIONS, NODES), 0.5)
        self.trace = np.zeros((agents, HISTORY, NODES))
        self.credit = np.zeros((agents, ACTIONS, HISTORY))
        self.newest = 0

    def act(self, observations, rewards):
        feedback = ((rewards + 0.5) / 100).clip(-1, 1)
        decay = DECAY[(self.newest - np.arange(HISTORY)) % HISTORY]
        self.weights += (self.credit * decay * feedback[:, None, None]) @ self.trace
        self.weights.clip(0, 1, out=self.weights)
        self.sources[:, NODES:-1] = observations * SCALE + SHIFT
        stimuli = np.tanh(self.links @ self.sources.ravel()).reshape(-1, NODES)
        self.sources[:, :NODES] = stimuli
        activities = (self.weights @ stimuli[:, :, None])[:, :, 0]
        actions = activities.argmax(axis=1)
        margins = (activities.max(axis=1, keepdims=True) - activities) / NODES
        self.newest = (self.newest + 1) % HISTORY
        self.trace[:, self.newest], self.credit[:, :, self.newest] = stimuli, 0
        plasticity = (1 - 10 * np.linalg.norm(margins, axis=1)).clip(0)
        self.credit[np.arange(len(actions)), actions, self.newest] = plasticity
        return actions


def godot(connections, single=OneLearner):
    from godot_rl.core.godot_env import GodotEnv

    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    print(f"listening on 127.0.0.1:{port}", flush=True)
    with open(os.devnull, "w") as chatter, contextlib.redirect_stdout(chatter):  # noqa: PTH123
        games = [GodotEnv(port=port) for _ in range(connections)]
    each = games[0].num_envs
    learner = single() if connections * each == 1 else BatchedLearner(connections * each)
    actions = np.zeros(connections * each, int)
    while True:
        for index, game in enumerate(games):
            game.step_send([actions[index * each : (index + 1) * each]])
        steps = [game.step_recv() for game in games]
        observations = np.array([agent["obs"] for step in steps for agent in step[0]])
        actions = learner.act(observations, np.array([r for step in steps for r in step[1]]))


class Echo(asyncio.Protocol):
    def connection_made(self, transport):
        self.write = transport.write

    def data_received(self, data):
        self.write(b'<action n="1" do="idle"/>\n')


async def echo():
    server = await asyncio.get_running_loop().create_server(Echo, "127.0.0.1", 0)
    print(f"listening on 127.0.0.1:{server.sockets[0].getsockname()[1]}", flush=True)
    await server.serve_forever()


if __name__ == "__main__":
    if sys.argv[1] == "echo":
        import uvloop

        uvloop.run(echo())
    elif sys.argv[1] == "lean":
        godot(1, LeanLearner)
    else:
        godot(int(sys.argv[2]))
