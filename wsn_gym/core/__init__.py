"""What every environment shares: state, radio, energy ledger, topology and random streams."""
