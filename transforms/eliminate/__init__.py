"""Passes that remove work which changes nothing."""
