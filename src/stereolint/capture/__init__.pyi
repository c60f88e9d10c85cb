from .openxr.source import OpenXR as OpenXR
from .routes import Player as Player
from .routes import drive as drive
from .webxr.source import WebXR as WebXR
