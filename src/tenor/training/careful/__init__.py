"""Fine-tuning the careful stage. `recipes/` trains it from the start."""
