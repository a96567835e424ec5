"""From strings to glyphs and their curves: fonts, runs and shaping. It needs no GPU."""
