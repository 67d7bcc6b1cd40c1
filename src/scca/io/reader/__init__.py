"""Read users' tables, and decide what in them is a sample and what is a feature."""
