"""Exploring an unmodified WebXR app in Chromium, with an emulated headset."""
