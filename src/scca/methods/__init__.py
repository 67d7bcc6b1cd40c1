"""The estimators, one module each. `registry.METHODS` lists them."""
