"""What leaves the warehouse: the catalog, its changes, and updates for a shop."""
