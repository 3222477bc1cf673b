"""A bot's inner state: what time, walking and items do to it."""

import math

from quake2_quagent.host.config import BotSettings
from quake2_quagent.host.items import Item
from quake2_quagent.protocol import DYING, LOW_ENERGY, OLD_AGE, REACH, Event, Wellbeing

UNITS_PER_ENERGY = 20
FULL_WISDOM = 100
WISDOM_LOST_IN_A_LIFE = 50
FULL_SIGHT = 200
TOFU_HEALTH = 20
BATTERY_ENERGY = 1000
DATA_WISDOM = 20
GOLD_WEALTH = 100
KRYPTONITE_RANGE = 48
KRYPTONITE_HEALTH = 1
KRYPTONITE_ENERGY = 10


class Vitals:
    """A bot's age, health, wealth, wisdom and energy."""

    def __init__(self, settings: BotSettings) -> None:
        self.age = 0
        self.health, self.wealth = settings.health, settings.wealth
        self.wisdom, self.energy = settings.wisdom, settings.energy
        self._lifetime = settings.lifetime
        low_energy, old_age = settings.low_energy, settings.old_age
        self._low_energy = settings.energy / 10 if low_energy is None else low_energy
        self._old_age = settings.lifetime * 0.9 if old_age is None else old_age
        self._was_low = self._was_old = False

    @property
    def wellbeing(self) -> Wellbeing:
        """The answer to `getwellbeing`."""
        return Wellbeing(self.age, self.health, self.wealth, self.wisdom, self.energy)

    @property
    def sight(self) -> float:
        """The most that a search for items covers."""
        return max(FULL_SIGHT * min(math.ceil(self.wisdom) / FULL_WISDOM, 1), REACH)

    def pick_up(self, item: Item) -> None:
        """Applies an item's effect."""
        if item.name == "gold":
            self.wealth += GOLD_WEALTH
        elif item.fresh:
            self.health += TOFU_HEALTH * (item.name == "tofu")
            self.energy += BATTERY_ENERGY * (item.name == "battery")
            self.wisdom += DATA_WISDOM * (item.name == "data")

    def drop(self, item: Item) -> None:
        """Takes back the effect of an item that works only while carried."""
        if item.name == "gold":
            self.wealth -= GOLD_WEALTH

    def decay(self, walked: float, poisoned: bool) -> list[Event]:
        """One tick. Gives the warnings that it brings, and last any death."""
        self.age += 1
        self.wisdom = max(self.wisdom - WISDOM_LOST_IN_A_LIFE / max(self._lifetime, 1), 0)
        drain = KRYPTONITE_ENERGY if poisoned and not self.health else 0
        self.energy = max(self.energy - walked / UNITS_PER_ENERGY - drain, 0)
        self.health = max(self.health - KRYPTONITE_HEALTH * poisoned, 0)

        events = []
        low, old = self.energy <= self._low_energy, self.age >= self._old_age
        if low and not self._was_low:
            events.append(Event(LOW_ENERGY, f"{self.energy:.2f}"))
        if old and not self._was_old:
            events.append(Event(OLD_AGE, f"{self.age:.2f}"))
        self._was_low, self._was_old = low, old
        if self.age >= self._lifetime:
            events.append(Event(DYING, "of old age"))
        elif not self.energy:
            events.append(Event(DYING, "for lack of energy"))
        return events
