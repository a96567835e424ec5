"""Baking many models: finding them, skipping what is done, keeping crashes apart, and the report."""
