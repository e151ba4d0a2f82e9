"""Protocols for the clustering environments."""
