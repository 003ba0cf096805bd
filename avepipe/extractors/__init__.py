"""What finds values in products. `kinds.py` lists the kinds."""
