"""Follows docs/home-assistant.md, on the synthetic examples and a stand-in for Whisper."""

import asyncio
import os
import re
import subprocess
import sys
import tempfile
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import aiohttp
import numpy as np

import pocketsv
from pocketsv.arrays import Floats
from pocketsv.audio import files
from pocketsv.shipped import examples
from tools import serving
from tools.home_assistant.api import Api, until
from tools.reports.pages import DOCS

_ADDRESS = "192.0.2.1"
_NETWORK = (
    "link set lo up", "link add name near type veth peer name far", "link set near up",
    "link set far up", f"address add {_ADDRESS}/24 dev near", "route add default dev near",
)  # fmt: skip
_FLOWS = "/api/config/config_entries/flow"
_SPEAKER, _ACCEPT = "sensor.pocketsv_last_speaker", "event.pocketsv_accept"


def check(what: str, found: object, wanted: object) -> None:
    if found != wanted:
        raise SystemExit(f"FAILED: {what}: wanted {wanted!r}, and found {found!r}")
    print(f"ok: {what}: {found!r}", flush=True)


def spoken(*paths: str, pause: float = 1.5) -> Floats:
    quiet = np.random.default_rng(0).normal(0, 1e-4, int(pause * serving.RATE)).astype(np.float32)
    sounds = [files.read(path).resampled(serving.RATE).samples for path in paths]
    return np.concatenate([quiet, *(part for sound in sounds for part in (sound, quiet))])


def configure(folder: Path) -> None:
    """With the manual's own automations."""
    blocks = re.findall(r"```yaml\n(.*?)```", (DOCS / "home-assistant.md").read_text(), re.DOTALL)
    automations = "".join("- " + block.replace("\n", "\n  ").rstrip(" ") for block in blocks)
    folder.mkdir()
    (folder / "configuration.yaml").write_text(f"zeroconf:\nautomation:\n{automations}")


async def add_integrations(api: Api, broker: serving.Mosquitto) -> None:
    async def discovered() -> list[Any]:
        flows = await api.call("config_entries/flow/progress")
        return [flow for flow in flows if flow["handler"] == "wyoming"]

    (flow,) = await until("zeroconf's discovery", discovered)
    entry = await api.http(f"{_FLOWS}/{flow['flow_id']}", {})
    check("discovered, and added by its config flow", entry["title"], "pocketsv")
    flow = await api.http(_FLOWS, {"handler": "mqtt"})
    other = {"set_client_cert": False, "set_ca_cert": "off", "transport": "tcp"}
    settings = {"broker": "127.0.0.1", "port": broker.port, "other_settings": other}
    entry = await api.http(f"{_FLOWS}/{flow['flow_id']}", settings)
    check("MQTT's config flow", entry["type"], "create_entry")
    for entity in (_SPEAKER, _ACCEPT):
        check(entity, (await api.state(entity))["state"], "unknown")


async def make_pipeline(api: Api, model: str) -> str:
    made = await api.call(
        "assist_pipeline/pipeline/create", name=model, language="en",
        conversation_engine="conversation.home_assistant", conversation_language="en",
        stt_engine="stt.pocketsv", stt_language="en", tts_engine=None, tts_language=None,
        tts_voice=None, wake_word_entity="wake_word.pocketsv", wake_word_id=model,
    )  # fmt: skip
    return str(made["id"])


async def hear(api: Api, pipeline: str, start: str, end: str, sound: Floats) -> dict[str, Any]:
    run = await api.run(pipeline, start, end)
    await run.hear(sound)
    return await run.finish()


async def enrol_a_wake_phrase(api: Api, pipeline: str) -> None:
    run = await api.run(pipeline, "wake_word", "wake_word")
    await run.hear(spoken())
    command = [
        sys.executable,
        "-m",
        "pocketsv",
        "enroll",
        "ada",
        "--wake",
        "--via-server",
        "--volatile",
    ]
    with serving.Printing(command, stdin=subprocess.PIPE, stderr=subprocess.STDOUT) as enrolling:
        print("y", file=enrolling.process.stdin, flush=True)
        enrolling.wait_for("Recording from")
        await run.hear(spoken(*examples.TAKES))
        check(
            "enrolled through it", enrolling.wait_for("enrolled").split()[:2], ["enrolled:", "ada,"]
        )
    woken = (await run.finish()).get("wake_word-end", {}).get("wake_word_output")
    check("woken by the takes", bool(woken), False)


async def try_it(api: Api, store: pocketsv.Store, asr: serving.StandInAsr) -> None:
    pipeline = await make_pipeline(api, "anyone")
    await enrol_a_wake_phrase(api, pipeline)
    asr.text = "who said that"
    sound = np.concatenate(
        (spoken(examples.OWNER, pause=0.8), spoken(examples.WRONG_PHRASE)[20000:])
    )
    events = await hear(api, pipeline, "wake_word", "intent", sound)
    check("woken by", events["wake_word-end"]["wake_word_output"]["wake_word_id"], "anyone")
    check("transcribed", events["stt-end"]["stt_output"]["text"], asr.text)
    reply = events["intent-end"]["intent_output"]["response"]["speech"]["plain"]["speech"]
    check("answered", reply, "That was ada.")
    check("accepts so far", (await api.state(_ACCEPT))["state"], "unknown")

    events = await hear(api, pipeline, "stt", "intent", spoken(examples.IMPOSTOR))
    check("a stranger's command", events.get("error", {}).get("code"), "stt-no-text-recognized")

    store.remove("ada", wake=True)
    store.enroll("ada", examples.TAKES)
    pipeline = await make_pipeline(api, "household")
    events = await hear(api, pipeline, "wake_word", "wake_word", spoken(examples.OWNER))
    check("woken by", events["wake_word-end"]["wake_word_output"]["wake_word_id"], "household")
    check("accepted", (await api.state(_ACCEPT, "unknown"))["attributes"]["name"], "ada")
    check("guarded", (await api.state(_SPEAKER))["attributes"]["guarded"], True)


async def main(folder: Path, stack: ExitStack, asr: serving.StandInAsr) -> None:
    configure(folder / "config")
    os.environ["POCKETSV_STORE"] = str(folder / "store")
    store = pocketsv.Store(volatile=True)
    talk = [*examples.TAKES, examples.OWNER, examples.OWNER_AGAIN, examples.WRONG_PHRASE]
    store.enroll("ada", talk, free_speech=True)
    broker = stack.enter_context(serving.Mosquitto(folder))
    options = (
        "--uri=tcp://0.0.0.0:10400",
        f"--allow={_ADDRESS}",
        "--asr",
        asr.uri,
        "--mqtt",
        broker.url,
    )
    server = stack.enter_context(serving.Serving(*options))
    hass = [sys.executable, "-m", "homeassistant", "--skip-pip", "--config", folder / "config"]
    stack.enter_context(serving.Printing(hass, stderr=stack.enter_context(LOG.open("w"))))
    async with aiohttp.ClientSession() as session:
        api = Api(session)
        await api.onboard()
        await add_integrations(api, broker)
        await try_it(api, store, asr)

        accepted = (await api.state(_ACCEPT))["state"]
        server.stop()
        check("with no server", (await api.state(_ACCEPT, accepted))["state"], "unavailable")
        stack.enter_context(serving.Serving(*options))
        check(
            "no new accept when it is back", (await api.state(_ACCEPT))["state"] == accepted, True
        )
        notes = await api.call("persistent_notification/get")
        check("notifications", [note["message"] for note in notes], ["ada is home"])


LOG = Path(sys.prefix, "home-assistant.log")
if subprocess.check_output(["ip", "-oneline", "link", "show", "up"]):
    raise SystemExit("this needs a network namespace of its own: run tools/try_home_assistant")
for words in _NETWORK:
    subprocess.run(["ip", *words.split()], check=True)
print(f"Home Assistant's log is {LOG}", flush=True)
with tempfile.TemporaryDirectory() as made, ExitStack() as running:
    asyncio.run(main(Path(made), running, running.enter_context(serving.StandInAsr())))
