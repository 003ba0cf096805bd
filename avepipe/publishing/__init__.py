"""Which value is published, and what a person is asked."""
