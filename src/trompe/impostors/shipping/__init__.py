"""Atlases as games ship them: with their mips, block-compressed, in KTX2 files. No GPU."""
