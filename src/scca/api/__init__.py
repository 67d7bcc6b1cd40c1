"""The Python interface. `scca` itself exports its names."""
