"""From the last level to source code. No graph op is known here."""
