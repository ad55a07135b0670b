"""Notebooks, whose `%%check` cells pass and fail alike in a kernel and in the saved file."""
