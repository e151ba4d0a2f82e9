"""Policies, evaluation, the lifetime bound, and the reports made from them."""
