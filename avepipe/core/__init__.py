"""Products and values, tokens, labels and metrics: what every other part speaks of."""
