"""The gate between staging and publishing. `gate.py` lists the checks."""
