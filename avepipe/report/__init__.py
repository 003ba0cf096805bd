"""The quality report: its figures, and the page."""
