import os
import signal
import sys
from pathlib import Path

import pytest

from stereolint.core.errors import UsageError
from stereolint.media import read_pair

EXAMPLES = Path(__file__).parent.parent / "examples" / "screenshots"

# A shell starts a background job deaf to Ctrl-C, and the commands that the tests interrupt would inherit that.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def clean():
    """A correct pair of a room, from two plain cameras, at 512x576 an eye."""
    return read_pair(EXAMPLES / "clean.jpg")


@pytest.fixture(scope="session")
def opengl():
    """Skips where there is no OpenGL. On Linux, where the set-up installs it, its absence is a failure in CI."""
    pytest.importorskip("moderngl", reason="needs the synth extra")
    from stereolint.synth.opengl.renderer import renderer

    try:
        return renderer()
    except UsageError as error:
        if sys.platform == "linux" and os.environ.get("CI"):
            raise
        pytest.skip(str(error))
