"""What scca tells its user: one-line errors, and notes on their data."""
