"""Labelled tables: reading them, knowing the public ones, and choosing their features."""
