"""What a compiled model needs while it runs. Imports NumPy, never xDSL."""
