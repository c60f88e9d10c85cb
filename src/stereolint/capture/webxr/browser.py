"""Finding and starting Chromium."""

import os
import shutil
from contextlib import suppress
from typing import Any

from playwright.async_api import Browser, Error, Playwright

from stereolint.core.errors import UsageError

PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable", "chrome", "msedge")
# Where none is on PATH, as on Windows and macOS, Playwright knows where each of these is installed.
CHANNELS = ("chrome", "msedge", "chromium")
NOWHERE = "https://nowhere.invalid:9/"
"""Chromium refuses this port before it looks a name up, or asks a proxy."""
FLAGS = (
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    # Whatever the switches above say, it would ask Google about the page's forms, its accounts and its updates.
    f"--autofill-server-url={NOWHERE}",
    f"--gaia-url={NOWHERE}",
    f"--gcm-checkin-url={NOWHERE}",
    f"--component-updater=url-source={NOWHERE}",
    "--allow-insecure-localhost",  # A development server's own certificate. Any other host needs a valid one.
    "--mute-audio",
    "--autoplay-policy=no-user-gesture-required",
)
SOFTWARE_FLAGS = ("--use-angle=swiftshader", "--enable-unsafe-swiftshader")


def launch_options(gpu: bool) -> dict[str, Any]:
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    return {
        "args": [*FLAGS, *(("--enable-gpu",) if gpu else SOFTWARE_FLAGS)],
        # Playwright turns the sandbox off unless told otherwise. Only root, who cannot have one, goes without.
        "chromium_sandbox": not is_root,
        # Ctrl-C is ours to handle: the frames so far are reported before the browser closes.
        "handle_sigint": False,
    }


async def launch(playwright: Playwright, program: str | None, gpu: bool) -> Browser:
    """Start `program`, or else the first Chromium that starts."""
    paths = list(dict.fromkeys(filter(None, map(shutil.which, [program] if program else PROGRAMS))))
    if program and not paths:
        raise UsageError(f"the browser {program} does not exist or cannot be run")
    options, refusals = launch_options(gpu), []
    for path in paths:
        try:
            return await playwright.chromium.launch(executable_path=path, **options)
        except Error as error:
            # Ubuntu 24.04 allows the sandbox only to browsers that come with an AppArmor profile, as Chrome does.
            no_sandbox = "sandboxing failed" in error.message or "No usable sandbox" in error.message
            cause = "this system does not allow its sandbox" if no_sandbox else first_line(error)
            refusals.append(f"the browser {path} did not start: {cause}")
    if program:
        raise UsageError(refusals[0])
    for channel in CHANNELS:
        with suppress(Error):
            return await playwright.chromium.launch(channel=channel, **options)
    advice = "found no Chromium, Chrome or Edge that starts; install one, or give its path with --browser"
    raise UsageError("; ".join([*refusals, advice]))


def first_line(error: Error) -> str:
    """Playwright's message without the name of its own call and without its log."""
    return error.message.partition("\n")[0].split(": ", 1)[-1]
