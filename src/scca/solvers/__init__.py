"""Numerical solvers: arrays in, arrays out, with a report of what happened."""
