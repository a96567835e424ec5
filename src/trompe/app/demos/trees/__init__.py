"""The demos' trees, made by code so that the package ships no art. Each seed gives another tree."""

from trompe.app.demos.trees.oak import broadleaf
from trompe.app.demos.trees.spruce import conifer

__all__ = ["broadleaf", "conifer"]
