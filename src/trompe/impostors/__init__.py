"""Impostors: baking them, saving them, drawing them and measuring their error."""
