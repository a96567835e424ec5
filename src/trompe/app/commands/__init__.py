"""The work behind each command of `cli.py`, one to a file."""
