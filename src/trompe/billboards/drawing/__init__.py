"""How billboards get to the GPU and are drawn there."""
