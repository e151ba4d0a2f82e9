"""Learners that spend simulation to get clean gradients from the reward alone."""
