"""What an analysis found, as tables and notes."""
