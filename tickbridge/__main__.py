"""`python -m tickbridge`, and the `tickbridge` command."""

import sys

from bridge.signals import nothing_to_wind_down


def main() -> None:
    """Runs the command, which Ctrl+C may end without a traceback even while it is loading."""
    with nothing_to_wind_down():
        from bridge.cli import app
    try:
        app.main()
    except KeyboardInterrupt:
        sys.exit(130)


if __name__ == "__main__":
    main()
