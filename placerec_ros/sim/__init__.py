"""A simulated building, and a robot that drives through it."""
