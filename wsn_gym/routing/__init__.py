"""Routing: a step is one second of IEEE 802.15.4 slots."""
