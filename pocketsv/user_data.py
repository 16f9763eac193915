"""Where this user's own files go."""

import os
import sys


def folder(name: str) -> str:
    """It may begin with `~`."""
    usual = {
        "darwin": "~/Library/Application Support",
        "win32": os.environ.get("LOCALAPPDATA") or "~/AppData/Local",
    }.get(sys.platform, "~/.local/share")
    return os.path.join(os.environ.get("XDG_DATA_HOME") or usual, name)
