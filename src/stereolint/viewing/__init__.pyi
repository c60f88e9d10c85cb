from .inputs.maps import MapLike as MapLike
from .inputs.maps import write_disparity as write_disparity
from .pipeline import Rating as Rating
from .pipeline import rate as rate
from .pipeline import score_by_limits as score_by_limits
