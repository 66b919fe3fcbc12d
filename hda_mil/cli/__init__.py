"""The command line: arguments in, one library call, a table out."""

from hda_mil.cli.commands import main
from hda_mil.cli.compare import compare
from hda_mil.cli.crossval import crossval
from hda_mil.cli.predict import predict
from hda_mil.cli.sweep import sweep
from hda_mil.cli.train import train

main.add_command(crossval)
main.add_command(train)
main.add_command(predict)
main.add_command(sweep)
main.add_command(compare)

__all__ = ["main"]
