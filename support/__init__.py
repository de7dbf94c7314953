"""What every layer needs: errors, limits, locks, registries, and reading and writing files."""
