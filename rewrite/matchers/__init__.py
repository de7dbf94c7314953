"""What several patterns match or ask of a graph."""
