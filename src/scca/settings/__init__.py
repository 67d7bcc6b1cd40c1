"""The one definition of every setting, with its default, its range and its help text."""
