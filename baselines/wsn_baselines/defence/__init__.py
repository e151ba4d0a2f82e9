"""Defences: each wraps a base protocol and adds the quarantine."""
