"""Sessions in which a human is the attacker."""
