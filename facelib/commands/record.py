"""Run a chapter at its full profile, and write its record.

Each experiment goes into data/results/NAME as soon as it ends. A killed run resumes.
"""

from argparse import ArgumentParser, Namespace


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("name", metavar="NAME", help="the chapter's notebook, such as ksvd_rbf")
    parser.add_argument("--only", nargs="+", default=[], metavar="EXPERIMENT", help="record just these")
    parser.add_argument(
        "-p", nargs=2, action="append", default=[], dest="parameters", metavar=("PARAMETER", "VALUE"),
        help="set a parameter, as in papermill",
    )  # fmt: skip
    parser.add_argument("--replace", action="store_true", help="discard a record made with other settings or data")


def run(arguments: Namespace) -> None:
    from facelib.publish.notebooks import record
    from facelib.study.record import Record

    record(arguments.name, arguments.only, arguments.replace, **dict(arguments.parameters))
    print(f"The record is in {Record(arguments.name).folder}")
