"""The steps of learning: bounds, maxima over parameters, updates and densities."""
