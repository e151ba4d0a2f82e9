"""Policies that steer the sink, around a clustering protocol."""
