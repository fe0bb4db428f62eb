"""Every method on the same faces: the recognisers, the protocol that tests them, and the report."""

from facelib.comparison.methods import BASELINES, PAPERS, Budget, recogniser
from facelib.comparison.recognisers import Recogniser
from facelib.comparison.report import compare

__all__ = ["BASELINES", "PAPERS", "Budget", "Recogniser", "compare", "recogniser"]
