"""`stereolint capture webxr|openxr|window|quest`."""

from stereolint.cli.commands.capture.screens import quest as quest
from stereolint.cli.commands.capture.screens import window as window
from stereolint.cli.commands.capture.webxr import webxr as webxr
