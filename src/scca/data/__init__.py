"""Named tables on the same samples, and what is known of those samples."""
