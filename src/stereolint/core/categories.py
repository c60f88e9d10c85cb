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

QUANTITIES = {
    "vertical_shift": "How much lower the right eye is, as a share of the height",
    "roll_deg": "How far the right eye is turned clockwise",
    "yaw_deg": "How far the eyes look apart",
    "height_change": "How much taller the right eye's view is, as a share",
    "size_change": "How much larger the right eye's view is both ways, as a share",
    "width_change": "How much wider the right eye's view is, as a share",
    "undrawn_share": "The share of the right eye's width that is not drawn, or of the left's if it is negative",
    "undrawn_height_share": "The same for the height",
    "stray_share": "The share of the matched points that no alignment puts at one height in both eyes",
    "ghost_share": "How much of the other eye's picture is mixed into an eye",
    "sky_parallax": "How much more disparity the sky has than the skyline, as a share of the width",
    "brightness_change": "How much brighter the right eye is, or the left if it is negative, as a share",
    "colour_change": "The same for the colour that differs most",
    "detail_change": "The same for fine detail",
    "vignette_change": "The same for the brightness of the rim against that of the middle",
    "differing_share": "The share of the view that an effect makes plainly differ",
    "lag_frames": "How many frames the right eye is behind, or the left if it is negative",
}
"""What a finding's `size` can measure."""
