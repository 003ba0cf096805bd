"""From labels to a model, and choosing what to label."""
