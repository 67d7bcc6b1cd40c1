"""The memory and the cores that an analysis may use."""
