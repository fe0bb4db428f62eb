"""Execute the notebooks and build the book, into _build/html."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--profile",
        choices=["recorded", "smoke", "quick", "full"],
        default="quick",
        help="of the live run under each chapter (default: quick); recorded runs none, and draws the book from the "
        "record alone; full computes the chapters themselves",
    )
    parser.add_argument("--only", nargs="+", default=[], metavar="NAME", help="build just these chapters")


def run(arguments: Namespace) -> None:
    from facelib.publish.book import build

    print(f"The book is at {build(Path.cwd(), arguments.profile, arguments.only).as_uri()}")
