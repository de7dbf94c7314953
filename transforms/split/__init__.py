"""Passes that turn one op into several."""
