"""A module for each command that runs several steps. Its main function lists them."""
