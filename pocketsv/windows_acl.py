"""Windows ignores a file's mode, and gives it its folder's access control list."""

import ctypes
import sys
from ctypes import byref, c_ulong, c_void_p, c_wchar_p

assert sys.platform == "win32"

_QUERY, _USER = 0x8, 1  # TOKEN_QUERY, TokenUser
_OWN_LIST = 0x80000004  # PROTECTED_DACL_SECURITY_INFORMATION | DACL_SECURITY_INFORMATION
_security = ctypes.WinDLL("advapi32", use_last_error=True)
_kernel = ctypes.WinDLL("kernel32")


def keep_to_user(path: str) -> None:
    """Only this user and the system may use `path`, and what is later made inside it."""
    rules = f"D:P(A;OICI;FA;;;{_user_sid()})(A;OICI;FA;;;SY)"
    descriptor = c_void_p()
    parse = _security.ConvertStringSecurityDescriptorToSecurityDescriptorW
    try:
        _check(parse(rules, 1, byref(descriptor), None))
        _check(_security.SetFileSecurityW(path, c_ulong(_OWN_LIST), descriptor))
    finally:
        _kernel.LocalFree(descriptor)


def _user_sid() -> str:
    token, user, text = c_void_p(), (c_void_p * 64)(), c_wchar_p()
    try:
        _check(_security.OpenProcessToken(c_void_p(-1), _QUERY, byref(token)))  # -1: this process
        _check(
            _security.GetTokenInformation(token, _USER, user, ctypes.sizeof(user), byref(c_ulong()))
        )
        _check(_security.ConvertSidToStringSidW(c_void_p(user[0]), byref(text)))
        return str(text.value)
    finally:
        _kernel.LocalFree(text)
        _kernel.CloseHandle(token)


def _check(succeeded: int) -> None:
    if not succeeded:
        raise ctypes.WinError(ctypes.get_last_error())
