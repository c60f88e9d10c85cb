"""Training StereoID's networks, and repeating the paper's experiments."""
