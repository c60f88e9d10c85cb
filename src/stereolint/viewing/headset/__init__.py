"""What only a headset needs: undoing its lenses, what a capture knows, and the things that are too near."""
