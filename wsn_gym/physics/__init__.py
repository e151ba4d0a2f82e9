"""The physics that all environments share: positions, energy, neighbours and random draws."""
