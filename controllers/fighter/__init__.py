"""A scripted opponent for `duel` and `deathmatch`, which can learn to dodge. See docs/fighter.md.

A level vector is a complex number in the player's own frame: ahead is 1, and to the right is 1j.
Lengths are the game's units, and times are ticks.
"""

from controllers.fighter.agent import Fighter, Regular, Rookie, Veteran

__all__ = ["Fighter", "Regular", "Rookie", "Veteran"]
