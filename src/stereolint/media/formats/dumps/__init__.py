"""The files that engines, renderers and RenderDoc dump, which often hold linear light."""
