"""Writing, tuning and finding policies."""
