"""Training VCA-RL's networks, and repeating the paper's experiments."""
