"""Reading what users give us: files, options and their text forms."""
