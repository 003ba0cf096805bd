"""The Delta tables: planning a night, publishing it, and taking it back."""
