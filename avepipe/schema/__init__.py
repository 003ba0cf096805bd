"""What is wanted: attributes, categories, and the rules for their values."""
