"""One function for each command, reading as a list of steps."""
