"""One function for each Spark command, reading as a list of steps."""
