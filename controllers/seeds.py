"""How one seed decides all others."""

import hashlib
import secrets

MAX_SEED = 2**63 - 1


def fresh_seed() -> int:
    """For a user who gave none; short enough to copy from a log."""
    return secrets.randbits(31)


def derive(seed: int, label: str | int) -> int:
    """A seed for one purpose, unrelated to those for others."""
    digest = hashlib.sha256(f"{seed} {label}".encode()).digest()
    return int.from_bytes(digest[:8]) & MAX_SEED


def nth_seed(seed: int, index: int) -> int:
    """The seed of a run, session or agent. The first is `seed` itself, so any can be redone alone.

    Counting up instead would make the batches of seeds 1 and 2 share all their runs but one.
    The others have 32 bits, which is all that some generators take.
    """
    return derive(seed, index) % 2**32 if index else seed
