"""Worked examples: the numbers that a document states, and the steps that calculate with them."""
