"""Drawing scatters: start at painter.py."""
