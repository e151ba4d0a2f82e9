"""A batch of networks behind every front end. It checks actions and calls hooks."""
