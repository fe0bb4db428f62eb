"""Executing the notebooks, for the record and for the book."""
