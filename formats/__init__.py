"""The files that models come from and go to."""
