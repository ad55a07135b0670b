"""Chooses, for each scope, the model and the meanings that its formulas bear out."""
