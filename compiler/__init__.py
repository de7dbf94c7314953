"""From a source to a model that runs: back ends, guards, specialising and compiled folders."""
