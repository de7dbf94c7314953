"""Loop nests as native kernels: flat memory, schedules and tiles."""
