"""Protocols for the routing environments."""
