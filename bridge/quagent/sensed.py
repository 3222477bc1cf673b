"""The paper's SenseQuakeWorld: an MDP made from nothing but what a bot senses."""

import contextlib
import itertools
import math
from collections import defaultdict
from typing import Any

from typing_extensions import override

from bridge.errors import BridgeError
from bridge.quagent.atlas import END_REWARDS, STEP_REWARD, Atlas, beside, opposite
from bridge.quagent.chart import BLOCKED, FRINGE, MOVES, Layout, Point
from bridge.quagent.pilot import Crossing, Pilot, Teleported
from controllers.mdp import MDP, Percept, World
from controllers.parameters import number
from quake2_quagent.plan import CELL, DATA, DROP, KRYPTONITE, Cell

SPACING = 65.0
GAMMA = 0.9
USEFUL = frozenset({"data", "gold", "tofu", "battery"})
HARMFUL = frozenset({"kryptonite"})

_SPACINGS = 48, 128  # from room to step round a corner, to what the item sensor still covers
_RAY_SLACK = 2
_ARMS_LENGTH = 45
_FURTHEST_FETCH = 150
_MOST_FETCHES = 6
_FIRST_CELL = 0, 0
_STOREY = 56  # a body's height


class SensedWorld(World):
    """A trial ends at each fringe state or item reached, and the next starts on the spot.

    A learner that steps towards kryptonite gets the penalty, but the bot stays where it is.
    """

    def __init__(self, pilot: Pilot, spacing: float = SPACING, gamma: float = GAMMA) -> None:
        self.atlas = Atlas(number("--spacing", spacing, *_SPACINGS), gamma)
        self.collected: list[str] = []
        self._pilot = pilot
        self._routes: dict[tuple[Cell, int], list[Point]] = {}
        self._wanted: dict[Cell, Point] = {}
        """The cells that still hold useful items, each with the place of one."""
        self._errands: dict[Cell, set[Cell]] = {}
        """For each lure, the cells whose items are to be tried for from it."""
        self._given_second_try: set[Cell] = set()
        self._surveyed_heights: defaultdict[Cell, list[float]] = defaultdict(list)
        self._idle_steps = 0

    @override
    def model(self) -> MDP:
        return self.atlas.model()

    @override
    def reset(self) -> Percept:
        if not self.atlas.stands:
            self.atlas.origin = self._pilot.locate()
            self._arrive()
            self._check_finished()
        return self._percept(self.atlas.here, STEP_REWARD)

    @override
    def step(self, action: int) -> Percept:
        atlas, source = self.atlas, self.atlas.here
        target = beside(source, action)
        self._check_progress()
        if not atlas.linked(source, action):
            return self._percept(source, STEP_REWARD)
        if target in atlas.harmful:
            return self._percept(target, END_REWARDS[KRYPTONITE])

        try:
            crossing = self._cross(action)
        except Teleported:
            crossing = Crossing.TELEPORTED
            atlas.note_teleport(source, action, atlas.cell_at(self._pilot.position))
        if crossing in (Crossing.CLIFF, Crossing.BLOCKED):
            if crossing is Crossing.CLIFF:
                atlas.cliffs.add(target)
            atlas.unlink(source, action)
            self._idle_steps = 0
        reward = self._arrive()
        strayed = atlas.here not in (source, target) or source in atlas.harmful
        atlas.update_reach(surprised=strayed or (atlas.here != target and target in atlas.stands))
        self._check_finished()
        if atlas.kind(target) in (DROP, BLOCKED):
            return self._percept(target, END_REWARDS[atlas.kind(target)])
        return self._percept(atlas.here, reward)

    def layout(self) -> Layout:
        """The map so far, with the whole path walked."""
        return self.atlas.layout([(round(x, 1), round(y, 1)) for x, y in self._pilot.path])

    def findings(self) -> dict[str, Any]:
        """The keys that a sensed world adds to a run's report."""
        atlas = self.atlas
        cliffs = [atlas.centre(cell) for cell in atlas.cells if atlas.kind(cell) == DROP]
        return {
            "finished": self.finished,
            "states": len(atlas.cells),
            "left_behind": sum(atlas.kind(cell) == FRINGE for cell in atlas.out_of_reach),
            "cliffs": len(cliffs),
            "cliff_positions": cliffs,
            "collected": list(self.collected),
            "uncollected_positions": list(self._wanted.values()),
        }

    def _percept(self, cell: Cell, reward: float) -> Percept:
        return self.atlas.states[cell], reward, reward != STEP_REWARD

    def _cross(self, action: int) -> Crossing:
        """Takes the bot to the next state or, failing that, back."""
        atlas, pilot, source = self.atlas, self._pilot, self.atlas.here
        target = beside(source, action)
        start = len(pilot.path)
        if route := self._routes.get((source, action)):
            crossing = pilot.follow(route)
        else:
            leeway = atlas.spacing / 2 - 1  # any further is another state, perhaps a harmful one
            crossing = pilot.cross(action, atlas.centre(target), leeway)
            if crossing is Crossing.MADE and target in atlas.stands:
                crossing = pilot.follow([atlas.stands[target]])
        walked = pilot.path[start:]
        way_back = [*reversed(walked[:-1]), atlas.stands[source]]
        if crossing is Crossing.MADE and atlas.cell_at(pilot.position) != target:
            crossing = Crossing.BLOCKED
        if crossing is not Crossing.MADE:
            pilot.follow(way_back)
        elif not route:
            self._routes[source, action], self._routes[target, opposite(action)] = walked, way_back
        return crossing

    def _arrive(self) -> float:
        """Finds the state that the bot is in, looks round if it is new, and gives the reward."""
        atlas, previous = self.atlas, self.atlas.here
        here = atlas.here = atlas.cell_at(self._pilot.position)
        atlas.add(here)
        reward = STEP_REWARD
        if here in atlas.stands and self._on_a_new_storey():
            atlas.forget(here)
            for action in range(len(MOVES)):
                self._routes.pop((here, action), None)
        if here not in atlas.stands:
            self._look_round()
            reward, self._idle_steps = END_REWARDS[FRINGE], 0
        if here in atlas.lures:
            carried = len(self.collected)
            with contextlib.suppress(Teleported):
                self._run_errands()
            if len(self.collected) > carried:
                reward = END_REWARDS[DATA]
        atlas.refresh(previous)
        atlas.refresh(here)
        if atlas.cell_at(self._pilot.position) != atlas.here:  # an errand had no way back
            self._arrive()
            atlas.update_reach(surprised=True)
        return reward

    def _on_a_new_storey(self) -> bool:
        heights = self._surveyed_heights[self.atlas.here]
        return all(abs(self._pilot.height - height) > _STOREY for height in heights)

    def _look_round(self) -> None:
        atlas, here = self.atlas, self.atlas.here
        items, rooms = self._pilot.items(), self._pilot.room()
        x, y = atlas.stands[here] = self._pilot.position
        atlas.heights[here] = self._pilot.height
        self._surveyed_heights[here].append(self._pilot.height)
        for name, point in items:
            if name in HARMFUL:
                self._note_harm(point)
            elif name in USEFUL and (cell := atlas.cell_at(point)) not in atlas.finds:
                atlas.finds.add(cell)
                self._wanted[cell] = point
                self._lure(cell, cell)
        for action, room in enumerate(rooms):
            (down, right), (far_x, far_y) = MOVES[action], atlas.centre(beside(here, action))
            if room + _RAY_SLACK > right * (far_x - x) - down * (far_y - y):
                atlas.link(here, action)
            else:
                atlas.walls.add(beside(here, action))

    def _note_harm(self, point: Point) -> None:
        atlas = self.atlas
        close = [
            cell
            for cell in _around(atlas.cell_at(point), 1)
            if max(abs(a - b) for a, b in zip(atlas.centre(cell), point, strict=True)) < CELL / 2
        ]
        for cell in {atlas.cell_at(point), *close} - atlas.harmful:
            atlas.harmful.add(cell)
            atlas.refresh(cell)
            if cell in atlas.stands:
                atlas.update_reach(surprised=True)

    def _lure(self, lure: Cell, holder: Cell) -> None:
        self._errands.setdefault(lure, set()).add(holder)
        self.atlas.lures.add(lure)
        self.atlas.refresh(lure)

    def _run_errands(self) -> None:
        atlas = self.atlas
        atlas.lures.remove(atlas.here)
        self._idle_steps = 0
        for holder in sorted(self._errands.pop(atlas.here)):
            if holder in self._wanted and self._empty(holder):
                del self._wanted[holder]
                for lure in [lure for lure in self._fetching_cells(holder) if lure in atlas.lures]:
                    if self._errands[lure].isdisjoint(self._wanted):
                        atlas.lures.remove(lure)
                        atlas.refresh(lure)

    def _empty(self, holder: Cell) -> bool:
        """Picks up the useful items in a cell, and tells whether none is left."""
        pilot, stand = self._pilot, self.atlas.stands[self.atlas.here]

        def lying() -> list[tuple[str, Point]]:
            useful = (item for item in pilot.items() if item[0] in USEFUL)
            return [item for item in useful if self.atlas.cell_at(item[1]) == holder]

        for name, point in lying():
            gap = math.dist(stand, point)
            if gap > _ARMS_LENGTH:
                way = [_towards(stand, point, d) for d in range(math.ceil(gap - _ARMS_LENGTH) + 1)]
                if any(self.atlas.cell_at(spot) in self.atlas.harmful for spot in way):
                    continue
                pilot.go_to(way[-1])
            if pilot.pick_up(name):
                self.collected.append(name)
            pilot.go_to(stand)
        return not lying()

    def _fetching_cells(self, holder: Cell) -> list[Cell]:
        return _around(holder, math.ceil(_FURTHEST_FETCH / self.atlas.spacing))

    def _check_finished(self) -> None:
        atlas = self.atlas
        if not atlas.goals:
            avoided = atlas.harmful | atlas.out_of_reach
            # An item's own state may be out of reach while the item is not.
            for holder in sorted(self._wanted.keys() - self._given_second_try):
                self._given_second_try.add(holder)
                nearest = sorted(
                    (math.dist(atlas.stands[cell], self._wanted[holder]), cell)
                    for cell in self._fetching_cells(holder)
                    if cell in atlas.stands and cell not in avoided
                )
                for gap, cell in nearest[:_MOST_FETCHES]:
                    if gap <= _FURTHEST_FETCH:
                        self._lure(cell, holder)
            if atlas.here in atlas.lures:
                self._arrive()
        if not atlas.goals:
            self._check_moved()
            self.finished = True
            # With no goal left the policy would mean nothing, so it shows the way home.
            atlas.home = atlas.here if _FIRST_CELL in atlas.out_of_reach else _FIRST_CELL
            atlas.refresh(atlas.home)

    def _check_moved(self) -> None:
        fetched = self.collected and len(set(self._pilot.path)) > 1
        if len(self.atlas.stands) == 1 and not fetched:
            (x, y), z = self.atlas.origin, self.atlas.heights[self.atlas.here]
            raise BridgeError(
                f"The bot could never move from its start at ({x:.0f}, {y:.0f}, {z:.0f}), so it "
                "has explored nothing; give it another start or, if it has little room there, "
                "a smaller --spacing."
            )

    def _check_progress(self) -> None:
        self._idle_steps += 1
        if self._idle_steps > 1000 + 50 * len(self.atlas.cells):
            raise BridgeError(
                f"The learner has found nothing new in {self._idle_steps - 1} steps, though there "
                "is more to explore; use --learner cpi, which plans on the map."
            )


def _around(cell: Cell, reach: int) -> list[Cell]:
    steps = range(-reach, reach + 1)
    return [(cell[0] + down, cell[1] + right) for down, right in itertools.product(steps, steps)]


def _towards(start: Point, end: Point, distance: float) -> Point:
    share = distance / math.dist(start, end)
    return start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1])
