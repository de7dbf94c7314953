"""The pieces that graphs are chained from: each is a hit or a near miss of a pattern, by the builder's choices."""

from tests.fuzz.motifs import arithmetic, composites, control, movement, products, windows
from tests.fuzz.motifs.registry import MOTIFS

__all__ = ["MOTIFS", "arithmetic", "composites", "control", "movement", "products", "windows"]
