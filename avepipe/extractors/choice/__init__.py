"""Choosing from a list by the whole text: a linear classifier, and the nearest products."""
