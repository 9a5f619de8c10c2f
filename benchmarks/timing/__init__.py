"""The parts of `speed.py`. Each has a `measure` that takes a workload and yields figures."""
