"""A model: candidates from the extractors, ranked, given a confidence, and chosen."""
