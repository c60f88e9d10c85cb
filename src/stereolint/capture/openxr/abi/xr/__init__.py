"""OpenXR."""

from stereolint.capture.openxr.abi.xr.constants import *  # noqa: F403
from stereolint.capture.openxr.abi.xr.frames import *  # noqa: F403
from stereolint.capture.openxr.abi.xr.graphics import *  # noqa: F403
from stereolint.capture.openxr.abi.xr.input import *  # noqa: F403
from stereolint.capture.openxr.abi.xr.instance import *  # noqa: F403
from stereolint.capture.openxr.abi.xr.spaces import *  # noqa: F403
