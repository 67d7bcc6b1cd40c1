"""All that held-out rows decide: the candidate, the rank, the correlations, the p-values."""
