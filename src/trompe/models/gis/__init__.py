"""Reading maps: coordinate systems, rasters, and the heights, colours and classes that a terrain takes."""
