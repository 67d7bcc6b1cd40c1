"""Estimates of the inverse covariance matrix, one module for each covariance class."""
