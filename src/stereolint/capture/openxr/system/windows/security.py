"""Who may open our pipe and folder, and the token with which the app starts."""

import ctypes
from ctypes import byref, c_void_p, wintypes
from functools import cache
from pathlib import Path

from stereolint.capture.openxr.system.windows.api import advapi32, attempt, call, close, kernel32

CURRENT_PROCESS = -1
TOKEN_QUERY, TOKEN_ALL_ACCESS = 0x8, 0xF01FF
TOKEN_USER, TOKEN_DEFAULT_DACL, TOKEN_INTEGRITY_LEVEL = 1, 6, 25
DISABLE_MAX_PRIVILEGE, LUA_TOKEN = 0x1, 0x4
SE_GROUP_INTEGRITY = 0x20
MEDIUM_INTEGRITY = 0x2000


class _SecurityAttributes(ctypes.Structure):
    _fields_ = (("nLength", wintypes.DWORD), ("lpSecurityDescriptor", c_void_p), ("bInheritHandle", wintypes.BOOL))


class _SidAndAttributes(ctypes.Structure):
    _fields_ = (("Sid", c_void_p), ("Attributes", wintypes.DWORD))


@cache
def owner_only() -> _SecurityAttributes:
    """For an object that only this user and the system may open, whether the user is elevated or not."""
    user, descriptor = _sid_of(CURRENT_PROCESS, TOKEN_USER), c_void_p()
    rules = f"D:P(A;OICI;GA;;;{user})(A;OICI;GA;;;SY)"
    call(advapi32.ConvertStringSecurityDescriptorToSecurityDescriptorW, rules, 1, byref(descriptor), None)
    return _SecurityAttributes(ctypes.sizeof(_SecurityAttributes), descriptor, False)


def make_private_folder(folder: Path) -> None:
    """Python's own private folders belong to Administrators when it is elevated, and the app could not read them."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    if not folder.is_dir():
        call(kernel32.CreateDirectoryW, str(folder), byref(owner_only()))


def is_elevated(process: int = CURRENT_PROCESS) -> bool:
    """The very test by which the OpenXR loader decides to ignore XR_RUNTIME_JSON."""
    return int(_sid_of(process, TOKEN_INTEGRITY_LEVEL).rpartition("-")[2]) > MEDIUM_INTEGRITY


def unelevated_token() -> c_void_p:
    """This user's token without an administrator's rights. The caller closes it."""
    own, token = _open_token(CURRENT_PROCESS, TOKEN_ALL_ACCESS), c_void_p()
    try:
        flags = DISABLE_MAX_PRIVILEGE | LUA_TOKEN
        call(advapi32.CreateRestrictedToken, own, flags, 0, None, 0, None, 0, None, byref(token))
    finally:
        close(own)
    label = _SidAndAttributes(_parse_sid(f"S-1-16-{MEDIUM_INTEGRITY}"), SE_GROUP_INTEGRITY)
    label_size = ctypes.sizeof(label) + attempt(advapi32.GetLengthSid, label.Sid)
    call(advapi32.SetTokenInformation, token, TOKEN_INTEGRITY_LEVEL, byref(label), label_size)
    # What an elevated token creates is open only to Administrators, so the app could not open its own threads.
    rules, unused = c_void_p(), wintypes.BOOL()
    call(
        advapi32.GetSecurityDescriptorDacl,
        owner_only().lpSecurityDescriptor,
        byref(unused),
        byref(rules),
        byref(unused),
    )
    call(advapi32.SetTokenInformation, token, TOKEN_DEFAULT_DACL, byref(rules), ctypes.sizeof(rules))
    return token


def _open_token(process: int, access: int) -> c_void_p:
    token = c_void_p()
    call(advapi32.OpenProcessToken, process, access, byref(token))
    return token


def _sid_of(process: int, what: int) -> str:
    token, answer, text = _open_token(process, TOKEN_QUERY), ctypes.create_string_buffer(256), wintypes.LPWSTR()
    try:
        call(advapi32.GetTokenInformation, token, what, answer, len(answer), byref(wintypes.DWORD()))
    finally:
        close(token)
    call(advapi32.ConvertSidToStringSidW, _SidAndAttributes.from_buffer(answer).Sid, byref(text))
    return str(text.value)


def _parse_sid(text: str) -> c_void_p:
    sid = c_void_p()
    call(advapi32.ConvertStringSidToSidW, text, byref(sid))
    return sid
