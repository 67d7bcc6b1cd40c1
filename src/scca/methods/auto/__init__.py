"""The default method: one constrained objective, solved on supports of several sizes."""
