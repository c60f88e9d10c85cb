"""A headless OpenXR runtime, which makes stereolint the headset of an unmodified native app.

The app's OpenXR loader opens the small library in `bridge`, which hands every call to this process. `runtime` answers
the calls, and `graphics` makes and reads the app's images by calling its own graphics API on its own thread. `abi`
names the C structures that they use, `system` starts and ends the app, and `app` is what the agent drives.
"""
