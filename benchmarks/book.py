"""Building the book from nothing, with no data folder, by the wall clock."""

from benchmarks.harness import Command, Job
from benchmarks.notebooks import NO_DATA

SCALES = ["recorded"], ["recorded", "quick"]
LIMITS = {"recorded": 90, "quick": 600}


def jobs(profile):
    build = Command(["-m", "facelib", "book", "--profile", profile], True, NO_DATA)
    yield Job(f"facelib book --profile {profile}", "every chapter", build, limit=LIMITS[profile])
