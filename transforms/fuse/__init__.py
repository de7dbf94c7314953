"""Passes that turn several ops into one."""
