"""The fitted model, and its use on new samples."""
