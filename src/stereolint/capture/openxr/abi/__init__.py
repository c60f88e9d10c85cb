"""The C structures and constants of OpenXR and the graphics APIs, under their own names less the API's prefix.

A test compiles each against its header.
"""
