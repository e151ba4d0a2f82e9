"""Clustering: a step is a round, in which every living node sends one reading."""
