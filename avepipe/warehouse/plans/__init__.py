"""Which products a night or a backfill changes, and having the models read those."""
