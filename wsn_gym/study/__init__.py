"""Running many policies on the same networks, and keeping the results."""
