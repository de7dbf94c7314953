"""The commands `netwright-opt` and `netwright`."""
