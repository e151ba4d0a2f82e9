"""Playing episodes, and judging them by bounds and statistics."""
