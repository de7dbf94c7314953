"""Passes from graphs to loops over planned memory."""
