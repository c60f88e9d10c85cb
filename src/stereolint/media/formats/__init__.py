"""The file formats that hold two eyes, and their tags: one file a format."""
