- id: hmmproof
  name: hmmproof
  description: Decide every step of the hidden Markov model derivations in the changed documents.
  language: python
  # -P keeps the modules of the repository that is being checked off the import path.
  entry: python -P -m hmmproof check --allow-empty --force-exclude
  files: '(?i)\.(md|markdown|mdx|myst|qmd|rmd|tex|latex|ltx|rnw|ipynb|rst|txt)$'
  # One process sees all the files, and so knows which of them another includes.
  require_serial: true
