"""Products, values and labels: what every other part speaks of."""
