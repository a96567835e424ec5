"""The command line, the viewer and the demos."""
