"""The routing protocol: neighbour tables, signalling and packet queues."""
