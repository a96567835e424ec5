"""Speed measurements. Times differ between machines, so each is a ratio to a peer timed in the same run."""
