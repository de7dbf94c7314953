"""Passes that compute at compile time what does not depend on the inputs."""
