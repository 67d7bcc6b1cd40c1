"""Folds, and the lanes that train without some of them."""
