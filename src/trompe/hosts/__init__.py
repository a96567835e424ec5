"""Other engines: three.js, pygfx, and any that can read an atlas."""
