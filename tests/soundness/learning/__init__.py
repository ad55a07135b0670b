"""Steps about bounds, maxima, updates and densities, against an oracle of their own."""
