"""Animations: keyframes move a tree of nodes, and the nodes move vertices. The result is a still model."""
