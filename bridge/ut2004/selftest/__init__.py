"""`tickbridge ut2004 selftest`: measures the real game, and writes one report."""
