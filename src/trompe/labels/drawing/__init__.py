"""Drawing labels. Start with painter.py."""
