"""WSNRouting-v0: packets, queues and lossy links, in continuous time."""
