"""What every training run shares: its recipe, its loop and its folder."""
