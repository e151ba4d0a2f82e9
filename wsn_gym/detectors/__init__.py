"""Supervised models whose predictions become columns of the observation."""
