"""What `wsn-gym bench` measures."""
