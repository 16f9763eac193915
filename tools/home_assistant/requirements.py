"""Prints what Home Assistant would install for itself, since it runs with no network here.

It runs on Home Assistant's Python.
"""

import json
from pathlib import Path

from homeassistant import bootstrap, components

wanted = {"wyoming", "mqtt", "zeroconf"}
wanted |= bootstrap.CORE_INTEGRATIONS | bootstrap.DEFAULT_INTEGRATIONS | bootstrap.BASE_PLATFORMS
seen: set[str] = set()
while unseen := wanted - seen:
    seen.add(name := unseen.pop())
    manifest = json.loads(Path(components.__path__[0], name, "manifest.json").read_text())
    wanted.update(manifest.get("dependencies", ()), manifest.get("after_dependencies", ()))
    print(*manifest.get("requirements", ()), sep="\n")
