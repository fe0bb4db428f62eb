"""Algorithms and study tools behind the facelib book."""
