"""A language model behind an OpenAI-compatible endpoint. It labels, and never runs at night."""
