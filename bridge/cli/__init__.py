"""The command line. Modules here import lazily, so that `--help` is instant."""
