from .api import adjust as adjust
from .api import check as check
from .api import comfort as comfort
from .core.displays import Headset as Headset
from .core.displays import Screen as Screen
from .core.errors import StereolintError as StereolintError
from .core.pair import StereoPair as StereoPair
from .core.result import Finding as Finding
from .core.result import Result as Result

__version__: str
