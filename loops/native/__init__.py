"""What the native passes share: the analysis of a kernel, its schedule, and the building of its loops."""
