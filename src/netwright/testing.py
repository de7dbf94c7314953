"""Checks for the tests of passes. Each raises AssertionError, saying what differs."""

from netwright.api.testing import assert_close, assert_equal, assert_rewrites, assert_same_numbers, prove

__all__ = ["assert_close", "assert_equal", "assert_rewrites", "assert_same_numbers", "prove"]
