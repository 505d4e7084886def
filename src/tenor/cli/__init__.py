"""The `tenor` command."""

from tenor.cli.app import main

__all__ = ["main"]
