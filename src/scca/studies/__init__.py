"""Simulation studies of what the theory claims."""
