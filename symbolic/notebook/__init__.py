"""Notebooks, whose `%%check` cells get the same verdicts in a kernel and from the saved file."""
