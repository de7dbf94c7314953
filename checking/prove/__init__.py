"""Searching the graphs near a seed for one on which a pattern is wrong, and proving it right on the others."""
