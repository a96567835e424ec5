"""Snow and rain."""
