"""Games in which a human takes part: as the attacker in dodge, or as a player in a fight."""
