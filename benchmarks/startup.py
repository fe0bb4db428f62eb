"""What a user waits for before any work begins."""

from benchmarks.harness import Command, Job, Peer

SCALES = [1], [1]


def jobs(_):
    yield Job("facelib --help", "start to exit", Command(["-m", "facelib", "--help"]), limit=0.5)
    yield Job("facelib data list", "start to exit", Command(["-m", "facelib", "data", "list"]))
    for module, library in [
        ("datasets", "PIL.Image, numpy"),
        ("metrics", "numpy"),
        ("sparse", "sklearn.pipeline, numba"),
        ("elm", "sklearn.decomposition, numba"),
        ("genetic.search", "sklearn.base, numba"),
        ("deep.amfpn", "sklearn.base, accelerate"),
    ]:
        needed = Peer("its libraries alone", Command(["-c", f"import {library}"]), goal=None)
        yield Job(f"import facelib.{module}", "start to exit", Command(["-c", f"import facelib.{module}"]), [needed])
