"""The solvers' inner loops, compiled."""

import heapq

import numpy as np

from controllers.jit import long_kernel
from controllers.mdp.model import MDP, Floats, Ints


@long_kernel
def first_guess(mdp: MDP) -> tuple[Floats, Ints, Ints]:
    """Works outward from the terminal states, best first, as if every slip went nowhere.

    Gives utilities, a policy that ends wherever an end can be reached (-1 elsewhere), and the
    states that have an action, in the order found. Without slips this is Dijkstra's algorithm.
    """
    rewards, terminal, actions, offsets, successors, probabilities, gamma = mdp
    size = len(rewards)
    # For each state, a linked list of the transitions that lead to it.
    first = np.full(size, -1, np.int64)
    following = np.empty(len(successors), np.int64)
    row_of = np.empty(len(successors), np.int64)
    for row in range(size * actions):
        for edge in range(offsets[row], offsets[row + 1]):
            row_of[edge] = row
            following[edge] = first[successors[edge]]
            first[successors[edge]] = edge

    utilities = rewards.copy()
    policy = np.full(size, -1, np.int64)
    odds = np.zeros(size)
    settled = terminal.copy()
    order = np.empty(size, np.int64)
    found = 0
    # Among equals the nearest comes first, so routes stay short where discounting underflows.
    queue = [(-rewards[state], 0, state) for state in range(size) if terminal[state]]
    heapq.heapify(queue)
    while queue:
        _, distance, state = heapq.heappop(queue)
        if not terminal[state]:
            if settled[state]:
                continue
            settled[state] = True
            order[found] = state
            found += 1
        edge = first[state]
        while edge >= 0:
            source, p = row_of[edge] // actions, probabilities[edge]
            if not settled[source]:
                value = (rewards[source] + gamma * p * utilities[state]) / (1 - gamma + gamma * p)
                if policy[source] < 0 or (value, p) > (utilities[source], odds[source]):
                    utilities[source], odds[source] = value, p
                    policy[source] = row_of[edge] % actions
                    heapq.heappush(queue, (-value, distance + 1, source))
            edge = following[edge]
    return utilities, policy, order[:found]


@long_kernel
def iterate(
    mdp: MDP,
    order: Ints,
    utilities: Floats,
    policy: Ints,
    evaluations: int,
    rounds: int,
    tolerance: float,
) -> tuple[float, int]:
    """Improves `policy` and `utilities` in place, and gives the residual and the rounds taken.

    A round is one sweep over all actions and then `evaluations` sweeps over the policy's alone.
    The largest change in the first bounds the Bellman residual.
    """
    rewards, _, actions, offsets, successors, probabilities, gamma = mdp

    def backup(state: int, action: int) -> float:  # nested, so that numba inlines it
        """The utility of repeating `action` until it leaves the state."""
        row = state * actions + action
        onward = leaving = 0.0
        for edge in range(offsets[row], offsets[row + 1]):
            if successors[edge] != state:
                leaving += probabilities[edge]
                onward += probabilities[edge] * utilities[successors[edge]]
        reward: float = rewards[state]
        if offsets[row] == offsets[row + 1]:
            return -np.inf
        if leaving == 0 and gamma == 1:
            return np.inf if reward > 0 else -np.inf
        return (reward + gamma * onward) / (1 - gamma + gamma * leaving)

    residual = np.inf
    for done in range(rounds):
        residual = 0.0
        for state in order:
            best = kept = -np.inf
            choice = 0
            for action in range(actions):
                value = backup(state, action)
                if action == policy[state]:
                    kept = value
                if value > best:
                    best, choice = value, action
            if best > kept + tolerance / 10:  # a tie keeps its action
                policy[state] = choice
            residual = max(residual, abs(best - utilities[state]))
            utilities[state] = best
        if residual <= tolerance:
            return residual, done + 1
        for _ in range(evaluations):
            for state in order:
                utilities[state] = backup(state, policy[state])
    return residual, rounds


@long_kernel
def surroundings(mdp: MDP, centre: int, size: int, beyond: float) -> tuple[Ints, MDP]:
    """Cuts out the `size` states nearest to `centre`, which becomes state 0.

    All else is merged into one last state, terminal and worth `beyond`. Also gives the numbers
    that the others had. The cost does not depend on what lies outside.
    """
    members = [centre]
    numbers = {centre: 0}
    offsets = [0]
    successors = []
    probabilities = []
    for state in members:  # grows as we go
        for row in range(state * mdp.actions, (state + 1) * mdp.actions):
            if not mdp.terminal[state]:
                for edge in range(mdp.offsets[row], mdp.offsets[row + 1]):
                    successor = mdp.successors[edge]
                    if successor not in numbers and len(members) < size:
                        numbers[successor] = len(members)
                        members.append(successor)
                    inside = successor in numbers  # numba cannot type `numbers.get` here
                    successors.append(numbers[successor] if inside else size)
                    probabilities.append(mdp.probabilities[edge])
            offsets.append(len(successors))
    for _ in range(mdp.actions):
        offsets.append(len(successors))
    rewards = np.full(len(members) + 1, beyond)
    terminal = np.full(len(members) + 1, True)
    for number, state in enumerate(members):
        rewards[number], terminal[number] = mdp.rewards[state], mdp.terminal[state]
    return np.array(members), MDP(
        rewards,
        terminal,
        mdp.actions,
        np.array(offsets),
        np.array(successors),
        np.array(probabilities),
        mdp.gamma,
    )
