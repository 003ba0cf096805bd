"""The gate between staging and publishing, and the report."""
