"""Training and fine-tuning the fast stage."""
