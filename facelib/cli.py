"""The ``facelib`` command. Each module of ``facelib.commands`` is one sub-command."""

import argparse
import importlib
import io
import os
import pkgutil
import sys
from collections.abc import Sequence
from typing import Any, NoReturn

from facelib import commands
from facelib.errors import InputError, nearest


class Parser(argparse.ArgumentParser):
    """Keeps a description's lines, and ends a mistake with one line."""

    def __init__(self, **options: Any) -> None:
        super().__init__(formatter_class=argparse.RawDescriptionHelpFormatter, **options)

    def parse_known_args(self, args: Any = None, namespace: Any = None) -> Any:
        """The sub-command reports a word that it does not know, since it knows its own options."""
        arguments, unknown = super().parse_known_args(args, namespace)
        if unknown:
            hint = nearest(unknown[0].partition("=")[0], self._option_string_actions)
            self.error(f"it does not take '{unknown[0]}'.{hint}")
        return arguments, unknown

    def error(self, message: str) -> NoReturn:
        stop = "" if message.endswith((".", "?")) else "."
        self.exit(2, f"{self.prog}: {message}{stop} See `{self.prog} --help`.\n")


def parser() -> Parser:
    whole = Parser(
        prog="facelib",
        description="Replications of face-recognition papers.",
        epilog="`facelib COMMAND --help` says more about each.",
    )
    choices = whole.add_subparsers(required=True, metavar="COMMAND")
    for found in pkgutil.iter_modules(commands.__path__):
        module = importlib.import_module(f"{commands.__name__}.{found.name}")
        about = str(module.__doc__)
        command = choices.add_parser(found.name, help=about.splitlines()[0], description=about)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return whole


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parser().parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):  # a person's name must not stop a run whose output is not UTF-8
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        status = arguments.run(arguments) or 0
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # as in `facelib data list | head`; Python would try to flush again on its way out
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except InputError as error:
        return _fail(str(error))
    except OSError as error:
        return _fail(f"Cannot use {error.filename}: {error.strerror}." if error.filename else str(error))
    except MemoryError:
        return _fail("There is not enough memory. Use fewer or smaller images, or fewer processes.")
    except KeyboardInterrupt:
        return _fail("interrupted", 130)


def _fail(message: str, status: int = 1) -> int:
    print("facelib:", *message.splitlines(), file=sys.stderr)
    return status
