"""Choosing where, in what precision and in what layout each op runs."""
