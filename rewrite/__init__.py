"""Patterns, their driver, and the pass manager. No pass is here."""
