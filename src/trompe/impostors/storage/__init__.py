"""The parts of the impostor file: see docs/format.md."""
