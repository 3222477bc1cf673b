"""Makes a `Task` an `Environment`, on as many Quake II servers as its games need."""

import contextlib
import copy
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from typing_extensions import override

from bridge.env import Environment, Episode, Image, Step
from bridge.env.engines import Launch
from bridge.env.loop import seeds_of
from bridge.env.metrics import Returns
from bridge.tasks import site
from bridge.tasks.controls import Keyboard
from bridge.tasks.errors import TaskError, blame
from bridge.tasks.game import Game
from bridge.tasks.games import Games
from bridge.tasks.picture import picture
from bridge.tasks.rooms import item_count, lay_out
from bridge.tasks.rulebook import Rulebook
from bridge.tasks.task import Task
from controllers import BatchController, Status
from controllers.jit import kernel
from controllers.problem import Actions, Floats, Integers
from controllers.seeds import derive
from quake2_quagent.engine.launcher import EngineError
from quake2_quagent.server import FRAME_SECONDS, Server

MAX_SERVERS = 128

_STEP, _FIRST, _TERMINATED, _TRUNCATED = map(int, Status)
_NUMBERS = float, int


class TaskEnvironment(Environment):
    """Some games of a task. Its rows are the learners; the other players are steered inside it.

    In real time, humans can join `servers[0]`, and the caller keeps to ten steps a second.
    """

    period = FRAME_SECONDS

    def __init__(self, task: Task, games: int, launch: Launch, files: Mapping[str, bytes]) -> None:
        self.task, self._launch, self._files = task, launch, files
        self._rules = rules = Rulebook(task)
        self.problem, self.games, self.players = rules.problem, games, rules.learners
        self.opponent: BatchController | None = None
        """The controller of the other players, which each `reset` builds anew."""
        self.level, self._rooms, self._games_a_server = self._lay_out()
        """The map that each server loads."""
        self._sites: list[site.Site] = []
        self._servers = contextlib.ExitStack()

    @property
    def servers(self) -> list[Server]:
        """Those that the latest `reset` started."""
        return [each.server for each in self._sites]

    def game(self, number: int = 0) -> Game:
        """A game as its task sees it."""
        return self._games[number]

    def hand_over(self, player: int, slot: int) -> None:
        """Puts the human in that slot in a player's place, and starts a new episode."""
        server, record = self._sites[0].server, self._games.players[0, player]
        frags = server.look().players[slot].frags
        server.leave(int(record["slot"]))
        server.seat(slot, 0, player, watching=player < self._rules.controlled)
        record["slot"], record["frags_ever"] = slot, frags
        self.end_episodes([0])

    @override
    def reset(self, seeds: Sequence[int]) -> Step:
        if len(seeds) != self.games:
            raise ValueError(f"{self.games} games need as many seeds, not {len(seeds)}")
        self.close()
        try:
            self._start_servers([int(seed) for seed in seeds])
            self._make_arrays()
            self._start_rules(int(seeds[0]))
            return self._advance()
        except BaseException:
            self.close()
            raise

    @override
    def step(self, actions: Actions) -> Step:
        if not self._sites:
            raise TaskError(f"{self._rules.name} is not running; call reset first.")
        self._step.did[...] = actions
        if self.opponent:
            _deal(*self._dealing_to_opponent)
            self._opponents_step.did[...] = self.opponent.act(*self._opponents_step)
        self._keyboard.press()
        for control, values in self._keyboard.custom:
            try:
                control.apply(self._games, values)
            except Exception as error:
                raise blame(error, type(control).__name__) from error
        try:
            return self._advance()
        except EngineError:
            self.close()
            raise

    @override
    def end_episodes(self, games: Sequence[int]) -> None:
        self._ending.update(games)

    @override
    def metrics(self) -> list[Episode]:
        return self._ended

    @override
    def render(self, game: int = 0) -> Image:
        return picture(self._games[game], self._rules.name, self.players)

    @override
    def close(self) -> None:
        self._sites = []
        self._servers.close()

    def _lay_out(self) -> tuple[Any, ...]:
        rules = self._rules
        if self._launch.real_time and self.games > 1:
            raise TaskError("A task runs in real time with one game only; use --games 1.")
        servers = math.ceil(self.games / site.most_games(rules))
        level, rooms, games = lay_out(rules.pool, math.ceil(self.games / servers))
        if self.games > games * MAX_SERVERS:
            raise TaskError(
                f"{self.games:,} games of {rules.name} are too many: a server holds {games} of "
                f"them, and a run has at most {MAX_SERVERS} servers; use {games * MAX_SERVERS:,} "
                "or fewer."
            )
        return level, rooms, games

    def _start_servers(self, seeds: list[int]) -> None:
        """Starts the servers anew, since the game's random numbers cannot be set back."""
        rules = self._rules
        things = site.entities_a_game(rules) + max(map(item_count, rules.pool))
        self._games = games = Games(self.games, rules.players, things, len(rules.rays))
        self._site_of: list[site.Site] = []
        for first in range(0, self.games, self._games_a_server):
            own = seeds[first : first + self._games_a_server]
            server = Server(
                self.level,
                bots=len(own) * rules.players,
                real_time=self._launch.real_time,
                seed=derive(own[0], "engine"),
                substeps=rules.substeps,
                files=self._files,
                folder=self._launch.quake2_folder,
            )
            self._servers.enter_context(server)
            self._sites.append(site.Site(server, self._rooms, rules, games, own))
            self._site_of += [self._sites[-1]] * len(own)

    def _make_arrays(self) -> None:
        """Sets up all that a step fills in, and the kernels' arguments, so that it need not."""
        rules, problem, games = self._rules, self.problem, self._games
        self._died = games.players["died"]
        self._observations = np.zeros((self.games, rules.players, problem.inputs))
        ends = np.cumsum([len(sense.inputs) for sense in rules.senses])
        columns = np.split(self._observations, ends[:-1], axis=2)
        senses = zip(copy.deepcopy(rules.senses), columns, strict=True)
        self._readers = [sense.reader(games, own) for sense, own in senses]
        self._rewards = np.zeros((self.games, rules.players))
        self._reward_rows: list[Any] = [row.data for row in self._rewards]  # quick to write
        self._status = np.zeros(self.games, np.int64)
        other_rows = self.games * (rules.controlled - rules.learners)
        self._step, self._opponents_step = map(self._blank_step, (self.rows, other_rows))
        actions = self._step.did, self._opponents_step.did
        self._keyboard = Keyboard(copy.deepcopy(rules.controls), games, *actions)
        self._returns = Returns(self.rows)
        self._dealing, self._dealing_to_opponent = (
            (self._observations, self._rewards, self._status, first, *step[:2], step.status)
            for step, first in ((self._step, 0), (self._opponents_step, self.players))
        )

    def _start_rules(self, seed: int) -> None:
        self._pairs = [(self._copy_task(), game) for game in self._games.each]
        self._acts = type(self.task).step is not Task.step
        self._ending = set(range(self.games))
        self._waiting: dict[tuple[int, int], int] = {}  # the frames until each of the dead respawns
        if opponent := self._rules.opponent:
            seeds = seeds_of(derive(seed, "opponent"), len(self._opponents_step.status))
            self.opponent = opponent.build(self.problem, seeds)

    def _copy_task(self) -> Task:
        fixed = self.task.level, self.task.senses, self.task.controls, self.task.opponent
        try:
            return copy.deepcopy(self.task, {id(part): part for part in fixed})
        except TypeError as error:
            raise TaskError(
                f"Each game needs a copy of {self._rules.name}, and it cannot be copied ({error}); "
                "make that object in reset(), or keep it in the class."
            ) from error

    def _blank_step(self, rows: int) -> Step:
        observations, status = np.zeros((rows, self.problem.inputs)), np.zeros(rows, np.int64)
        return Step(observations, np.zeros(rows), self.problem.idle_actions(rows), status)

    def _advance(self) -> Step:
        starting = self._ending
        try:
            self._apply_rules(starting)
        except EngineError:
            raise
        except Exception as error:
            raise blame(error, self._rules.name) from error
        for each in self._sites:
            each.begin_step()
        deaths = False
        for each in self._sites:
            deaths |= each.end_step()
        if deaths:
            for game, index in zip(*self._died.nonzero(), strict=True):
                self._waiting[int(game), int(index)] = self._rules.respawn_frames
        self._ending = set()
        self._games.starting.fill(False)
        if starting:
            self._games.starting[list(starting)] = True
        for read in self._readers:
            read()
        self._judge(starting)
        if not _deal(*self._dealing):
            self._refuse_numbers()
        self._ended = self._returns.add(self._step)
        if self._ending:
            self._add_metrics()
        return self._step

    def _apply_rules(self, starting: set[int]) -> None:
        """Lets the task do all that it does before a frame."""
        if self._waiting:
            self._revive_the_dead(starting)
        for number in sorted(starting) if starting else ():
            task, game = self._pairs[number]
            self._site_of[number].begin_episode(game)
            for player in game.players:
                task.spawn(game, player)
            task.reset(game, game.rng)
        if self._acts:
            for task, game in self._pairs:
                if game.number not in starting:
                    task.step(game)

    def _revive_the_dead(self, starting: set[int]) -> None:
        waiting, self._waiting = self._waiting, {}
        for (number, index), frames in waiting.items():
            task, game = self._pairs[number]
            player = game.players[index]
            # The task may have revived him itself; a human who did so has yet to be placed.
            if number in starting or not (player.dead or self._launch.real_time):
                continue
            if frames:
                self._waiting[number, index] = frames - 1
            else:
                player.respawn()
                task.spawn(game, player)

    def _judge(self, starting: set[int]) -> None:
        """Asks the task for each game's rewards, and whether it has ended."""
        status, last_frame, learners = self._status.data, self._rules.frames, range(self.players)
        for number, (task, game) in enumerate(self._pairs):
            if number in starting:
                self._rewards[number], status[number] = 0, _FIRST
                continue
            game.frames += 1
            try:
                reward, terminated = task.reward(game), task.terminated(game)
            except Exception as error:
                raise blame(error, self._rules.name) from error
            if isinstance(reward, _NUMBERS):
                for index in learners:
                    self._reward_rows[number][index] = reward
            else:
                numbers = self._per_player(reward, "reward")
                self._rewards[number, : len(numbers)] = numbers
            if terminated is not False:
                terminated = self._truth(terminated)
            if terminated or game.frames >= last_frame:
                status[number] = _TERMINATED if terminated else _TRUNCATED
                self._ending.add(number)
            else:
                status[number] = _STEP

    def _truth(self, terminated: object) -> bool:
        """A list with an answer for each player would otherwise count as true."""
        if isinstance(terminated, Iterable):
            raise TaskError(
                f"{self._rules.name}.terminated gave {terminated!r:.60}; it must give one True or "
                "False for the whole game, as any() and all() do."
            )
        return bool(terminated)

    def _per_player(self, given: Any, what: str) -> Floats:
        """A task's number or numbers, as one for each learner or for each player."""
        try:
            numbers = np.array(given, float)
        except (TypeError, ValueError):
            numbers = np.empty(0)
        if numbers.shape in ((self._rules.players,), (self.players,)):
            return numbers
        if numbers.shape == () and not isinstance(given, str | None):
            return numbers.repeat(self.players)
        raise TaskError(
            f"{self._rules.name}'s {what} is {given!r:.60}; it must be a number, "
            f"or a list of {self._rules.players}, one for each player."
        )

    def _add_metrics(self) -> None:
        for number in self._ending:
            task, game = self._pairs[number]
            try:
                named = task.metrics(game)
            except Exception as error:
                raise blame(error, self._rules.name) from error
            if not isinstance(named, Mapping):
                raise TaskError(f"{self._rules.name}.metrics must give a dict of named numbers.")
            episodes = [each for each in self._ended if each.row // self.players == number]
            for name, given in named.items():
                if name in ("return", "length"):
                    raise TaskError(
                        f"Every episode has the metric {name!r} already; "
                        f"give {self._rules.name}'s another name."
                    )
                values = self._per_player(given, f"metric {name!r}").tolist()
                if not math.isfinite(sum(values)):
                    raise TaskError(
                        f"{self._rules.name}'s metric {name!r} is {given!r:.60}, which is not "
                        "finite; leave out a metric that has no value."
                    )
                for episode, value in zip(episodes, values, strict=False):
                    episode.metrics[str(name)] = value

    def _refuse_numbers(self) -> None:
        rewards = self._rewards[~np.isfinite(self._rewards)]
        if len(rewards):
            raise TaskError(f"{self._rules.name}.reward gave {rewards[0]}; it must be finite.")
        where = tuple(np.argwhere(~np.isfinite(self._observations))[0])
        raise TaskError(
            f"{self._rules.name}'s input {self.problem.names[where[-1]]!r} is "
            f"{self._observations[where]}; a sense must give finite numbers."
        )


@kernel
def _deal(
    all_observations: Floats,
    all_rewards: Floats,
    all_status: Integers,
    first_player: int,
    observations: Floats,
    rewards: Floats,
    status: Integers,
) -> bool:
    """Copies some players of each game into a step's rows, and says whether all is finite."""
    players, total = len(status) // len(all_status), all_rewards.sum()
    for row in range(len(status)):
        game, player = row // players, first_player + row % players
        rewards[row], status[row] = all_rewards[game, player], all_status[game]
        for column in range(observations.shape[1]):
            observations[row, column] = all_observations[game, player, column]
            total += 0 * observations[row, column]
    return math.isfinite(total)
