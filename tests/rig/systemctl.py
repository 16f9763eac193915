"""A stand-in for `systemctl --user`, as a program. `restart` runs the unit until it is ready."""

import os
import re
import select
import shlex
import socket
import subprocess
import sys
from pathlib import Path

with (Path.home() / "systemctl.log").open("a") as log:
    print(*sys.argv[2:], file=log)
unit = (Path.home() / ".config/systemd/user/pocketsv.service").read_text()
if sys.argv[2] == "restart" and "Type=notify" in unit:
    words = shlex.split(re.search(r"ExecStart=(.*)", unit)[1])
    command = [word.replace("%h", str(Path.home())) for word in words]
    manager = socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM)
    manager.bind(f"\0pocketsv-{os.getpid()}")
    environment = {**os.environ, "NOTIFY_SOCKET": f"@pocketsv-{os.getpid()}"}
    service = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE)
    service.stdout.readline()  # its first event, which may be `microphone_lost`
    is_ready = select.select([manager], [], [], 3)[0] and manager.recv(99) == b"READY=1"
    service.kill()
    sys.exit(not is_ready)
