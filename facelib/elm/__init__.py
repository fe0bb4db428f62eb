"""Extreme learning machines: random hidden layers, with output weights from one linear solve."""

from facelib.elm.autoencoders import ELMAutoEncoder, ELMSparseAutoEncoder
from facelib.elm.deep import DSAEClassifier, MLELMClassifier
from facelib.elm.lowrank import apgl_iterates, low_rank
from facelib.elm.method import CommonScaler, pca_dsae
from facelib.elm.shallow import ELMClassifier, OSELMClassifier

__all__ = [
    "CommonScaler",
    "DSAEClassifier",
    "ELMAutoEncoder",
    "ELMClassifier",
    "ELMSparseAutoEncoder",
    "MLELMClassifier",
    "OSELMClassifier",
    "apgl_iterates",
    "low_rank",
    "pca_dsae",
]
