"""What users give to `comfort` and `adjust` besides the eyes, and reading it all into a scene."""
