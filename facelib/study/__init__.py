"""What every chapter shares: parameters, trials, the record, intervals, verdicts, tables and figures."""

from facelib.study.diagrams import flow, network
from facelib.study.intervals import Estimate, difference, mean, over_people, ratio, spread_ratio
from facelib.study.parameters import Count, Fraction, Parameters, by_profile
from facelib.study.plots import Plots
from facelib.study.stopwatch import Stopwatch
from facelib.study.study import Study
from facelib.study.tables import across, listed, summarise, wide
from facelib.study.verdicts import Check, beats, no_loss, reaches, same

__all__ = [
    "Check",
    "Count",
    "Estimate",
    "Fraction",
    "Parameters",
    "Plots",
    "Stopwatch",
    "Study",
    "across",
    "beats",
    "by_profile",
    "difference",
    "flow",
    "listed",
    "mean",
    "network",
    "no_loss",
    "over_people",
    "ratio",
    "reaches",
    "same",
    "spread_ratio",
    "summarise",
    "wide",
]
