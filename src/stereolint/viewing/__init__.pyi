from .maps import MapLike as MapLike
from .maps import write_disparity as write_disparity
from .rating import Rating as Rating
from .rating import rate as rate
from .rating import score_by_limits as score_by_limits
