"""Filters, transforms, confounders and scaling: fitted on a lane's rows, applied to any row."""
