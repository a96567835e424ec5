"""The workings of labels: from strings to glyphs, and from glyphs to pixels."""
