"""Genetic algorithms, and the back-propagation network that they tune."""
