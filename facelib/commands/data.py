"""List, fetch or verify the datasets.

They are kept in $FACELIB_DATA, or else in your cache folder.
"""

import sys
from argparse import ArgumentParser, Namespace

from facelib.errors import InputError, nearest


def add_arguments(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", required=True)
    actions.add_parser("list", help="show each set, its terms, and whether it is at hand").set_defaults(names=[])
    fetch = actions.add_parser("fetch", help="show a set's terms, then download and check it")
    fetch.add_argument("names", nargs="+", metavar="NAME", help="as `facelib data list` gives it")
    fetch.add_argument("--url", help="another address for the same download")
    verify = actions.add_parser("verify", help="read every image and compare the set with the catalogue")
    verify.add_argument("names", nargs="*", metavar="NAME", help="by default, every set at hand")


def run(arguments: Namespace) -> int:
    from facelib.datasets import CATALOGUE, data_home
    from facelib.datasets.downloads import fetch, verify

    for name in arguments.names:
        if name.lower() not in CATALOGUE:
            raise InputError(f"There is no dataset '{name}', only {', '.join(CATALOGUE)}.{nearest(name, CATALOGUE)}")
    if arguments.action == "list":
        print(f"Data folder: {data_home()}\n")
        for entry in CATALOGUE.values():
            size = f"{entry.images:,} images" if entry.images else ""
            print(f"{entry.name:<9}{'at hand' if entry.folder else 'absent':<9}{size:>14}  {entry.terms}")
        return 0

    failed = False
    for entry in [CATALOGUE[name.lower()] for name in arguments.names] or [e for e in CATALOGUE.values() if e.folder]:
        try:
            if arguments.action == "fetch" and entry.folder != entry.home:
                print(f"Terms of {entry.title}: {entry.terms}", flush=True)
                report = fetch(entry, arguments.url)
            else:
                report = verify(entry)
            print(f"{entry.name}: ok, in {entry.folder}: {report}.", flush=True)
        except InputError as error:
            print(f"{entry.name}: {error}", file=sys.stderr)
            failed = True
    return int(failed)
