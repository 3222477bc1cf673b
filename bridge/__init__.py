"""The product: tick protocol, daemon, arenas, experiments and the command line."""
