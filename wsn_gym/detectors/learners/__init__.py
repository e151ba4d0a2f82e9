"""The models that a detector can be, and how their inputs are scaled and chosen."""
