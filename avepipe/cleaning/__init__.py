"""From the spans that a model finds to values fit to publish."""
