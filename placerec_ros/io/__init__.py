"""Image messages, sources and the model file."""
