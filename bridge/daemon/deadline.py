"""Usage: deadline.py PARENT SECONDS MESSAGE

Kills its parent if standard input is still open that many seconds after its first byte.
"""

import os
import sys
import threading


def _kill(parent: int, message: str) -> None:
    if os.getppid() == parent:
        try:
            print(message, file=sys.stderr, flush=True)
        finally:
            os.kill(parent, 9)


if __name__ == "__main__" and sys.stdin.buffer.read(1):
    timer = threading.Timer(float(sys.argv[2]), _kill, [int(sys.argv[1]), sys.argv[3]])
    timer.start()
    sys.stdin.buffer.read()
    timer.cancel()
