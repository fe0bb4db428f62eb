"""The ``facelib`` command. Each module of ``facelib.commands`` is one sub-command."""

import argparse
import importlib
import pkgutil
import sys
from collections.abc import Sequence

from facelib import commands
from facelib.errors import InputError


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="facelib", description="Replications of face-recognition papers.")
    choices = parser.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        about = str(module.__doc__)
        command = choices.add_parser(found.name, help=about.splitlines()[0], description=about)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    arguments = parser.parse_args(argv)
    try:
        return arguments.run(arguments) or 0
    except (InputError, OSError) as error:
        print(f"facelib: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("facelib: interrupted", file=sys.stderr)
        return 130
