"""Drawing a scene through OpenGL."""
