"""The default method: gradient patches, aligned view matching and a Bayes filter."""
