"""The demos' trees, made by code so that the package ships no art. Each seed gives another tree."""

from trompe.app.trees.oak import broadleaf
from trompe.app.trees.spruce import conifer

__all__ = ["broadleaf", "conifer"]
