"""Reading a catalog of any format, and accounting for its rows. `sources.py` lists the formats."""
