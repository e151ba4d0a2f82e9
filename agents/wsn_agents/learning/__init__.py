"""What every training run shares: its recipe, its loop, its folder and pre-training."""
