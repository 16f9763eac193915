"""Whether a folder lives in RAM, as everything does under Raspberry Pi OS's overlay."""

import os
import re

_IN_RAM = ("tmpfs", "ramfs")


def is_volatile(folder: str) -> bool:
    try:
        with open("/proc/self/mounts", errors="surrogateescape") as mounts:
            table = mounts.read()
        with open("/proc/cmdline", errors="replace") as command_line:
            return is_in_ram(os.path.realpath(folder), table, command_line.read())
    except OSError:
        return False


def is_in_ram(folder: str, mounts: str, kernel_command_line: str) -> bool:
    kind, options = _mount_of(folder, mounts)
    if kind != "overlay":
        return kind in _IN_RAM
    upper = re.search(r"upperdir=([^,]*)", options)
    # The older overlay script hides its RAM disk, and shows only on the kernel's command line.
    hidden = "boot=overlay" in kernel_command_line.split()
    return hidden or (upper is not None and _mount_of(upper[1], mounts)[0] in _IN_RAM)


def _mount_of(path: str, mounts: str) -> tuple[str, str]:
    found, longest = ("", ""), -1
    for line in mounts.splitlines():
        _, point, kind, options, *_ = line.split(" ")
        point = re.sub(r"\\([0-7]{3})", lambda code: chr(int(code[1], 8)), point).rstrip("/")
        if (path + "/").startswith(point + "/") and len(point) >= longest:
            found, longest = (kind, options), len(point)
    return found
