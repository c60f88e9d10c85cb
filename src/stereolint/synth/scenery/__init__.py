"""What scenes are made of: meshes, textures, furnishings and whole worlds."""
