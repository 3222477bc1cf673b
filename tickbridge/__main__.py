"""`python -m tickbridge`, and the `tickbridge` command."""

from bridge.cli.app import main

if __name__ == "__main__":
    main()
