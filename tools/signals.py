"""What the launcher's signal handler tells the command."""

received: list[int] = []
"""The signal that is ending the process, if any."""
