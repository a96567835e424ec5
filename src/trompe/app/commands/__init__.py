"""The work behind each command in `app/cli/`, one to a file."""
