"""Each notebook through papermill, with no data folder, by the wall clock."""

from benchmarks.harness import Command, Job
from facelib.publish.notebooks import chapters, source

SCALES = ["smoke"], ["quick"]
#: A folder that does not exist, which leaves ORL alone.
NO_DATA = {"FACELIB_DATA": "no-data"}


def jobs(profile):
    for name in (name for name in chapters() if name != "comparison"):
        papermill = ["-m", "papermill", source(name), "out.ipynb", "-p", "profile", profile]
        yield Job(name, profile, Command(papermill, True, NO_DATA))
    compare = Command(["-m", "facelib", "compare", "orl", "--profile", profile], True, NO_DATA)
    yield Job("facelib compare", f"{profile}: the comparison's notebook, and its report", compare, limit=120)
