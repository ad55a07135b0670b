"""Steps about random model graphs. Only `convert.py` and `trials.py` import the product."""
