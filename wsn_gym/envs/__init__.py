"""One batched engine, and the four front ends that are thin views of it."""
