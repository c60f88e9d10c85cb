"""The kinds of fault, by family."""

FAMILIES: dict[str, tuple[str, ...]] = {
    "blank": ("monocular_blindness",),
    "view": ("view_misalignment", "warped_view", "asymmetric_angle", "temporal_lag"),
    "presence": ("object_omission", "unilateral_object", "partial_object", "particle_effect"),
    "shape": ("object_position", "object_warping"),
    "appearance": ("lighting_shadow", "shader_absence", "material_texture", "level_of_detail", "post_processing"),
    "depth": ("swapped_eyes", "no_stereo"),
}
FAMILY = {category: family for family, categories in FAMILIES.items() for category in categories}
CATEGORIES = tuple(FAMILY)

UNCLASSIFIED = "unclassified"
"""The category of a method that names nothing."""
