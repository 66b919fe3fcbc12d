"""The command line: arguments in, one library call, a table out."""

from hda_mil.cli.commands import main

__all__ = ["main"]
