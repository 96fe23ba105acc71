"""What a program learns. Each task adds its parts and its training loop to a draft."""
