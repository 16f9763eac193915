"""The commands and code in the docs, run in page order on the synthetic examples."""

import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path

import pytest

from pocketsv import shipped
from pocketsv.cli import main
from pocketsv.shipped import examples
from tests.helpers import RATE, REPOSITORY, afresh, hiss, in_turn, need, pcm, samples

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").glob("*.md"))]
# A block after this mark needs a board, hours or a broker. Here it is only parsed.
BLOCK = re.compile(r"(<!-- not run -->\n)?```(sh|python)\n(.*?)```", re.DOTALL)


@pytest.fixture(autouse=True)
def command_on_path(tmp_path, monkeypatch):
    (tmp_path / "bin").mkdir()
    scripts = {
        "pocketsv": f'exec {sys.executable} -m pocketsv "$@"',
        "arecord": f"cat {tmp_path}/recorded.raw",
    }
    for name, script in scripts.items():
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}/bin:{os.environ['PATH']}")


@pytest.mark.parametrize(
    "page", [p for p in PAGES if BLOCK.search(p.read_text())], ids=lambda page: page.name
)
def test_blocks_run(page, plug_in, tmp_path, monkeypatch):
    shutil.copytree(shipped.path("examples"), tmp_path, dirs_exist_ok=True)
    microphone, fresh = (
        plug_in(),
        (afresh((examples.OWNER_AGAIN, examples.OWNER)[n % 2], n // 2) for n in range(99)),
    )
    for not_run, language, code in BLOCK.findall(page.read_text()):
        for step in [code] if language == "python" else code.replace("\\\n", "").splitlines():
            if not_run:
                assert_is_well_formed(step, monkeypatch)
                continue
            enrolling = re.search(r"pocketsv enroll", step)
            microphone.will_hear(in_turn([next(fresh) for _ in range(5 if enrolling else 1)]))
            (tmp_path / "recorded.raw").write_bytes(pcm(in_turn([next(fresh)])))
            interpreter = [sys.executable] if language == "python" else ["sh"]
            done = subprocess.run(
                [*interpreter, "-c", step], cwd=tmp_path, capture_output=True, text=True
            )
            assert done.returncode == ("# exits 1" in step), f"{step}\n{done.stdout}{done.stderr}"


def assert_is_well_formed(line, monkeypatch):
    words = shlex.split(line, comments=True)
    if words[0] == "pocketsv":
        module = import_module(f"pocketsv.cli.{words[1].replace('-', '_')}_command")
        monkeypatch.setattr(module, "run", lambda _: 0)
        assert main.main(words[1:]) == 0, line
    for word in words:
        if word.startswith(("tools/", "docs/", ".ci/")):
            assert (REPOSITORY / word).exists(), line
        elif word.startswith("tools."):
            module = REPOSITORY / word.replace(".", "/")
            assert module.with_suffix(".py").exists() or (module / "__main__.py").exists(), line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_tables_are_filled(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []
    assert "-->\n<!-- end -->" not in page.read_text()


ON_MOCK_PINS = """
import atexit, runpy, signal, sys, threading
from gpiozero import Device
from gpiozero.pins.mock import MockFactory, MockPin
Device.pin_factory = pins = MockFactory()
change = MockPin._change_state
def report(pin, value):
    if changed := change(pin, value):
        print(pin.info.name, int(value), flush=True)
    return changed
MockPin._change_state = report
MockPin.close = lambda pin: print(pin.info.name, "floats", flush=True)  # as lgpio's does
def press(*_):
    threading.Thread(target=lambda: (pins.pin(27).drive_low(), pins.pin(27).drive_high())).start()
signal.signal(signal.SIGUSR2, press)
sys.argv = sys.argv[1:]
runpy.run_path(sys.argv[0], run_name="__main__")
"""


@pytest.mark.parametrize("killed", [False, True])
def test_the_door_recipe_pulses_once_never_at_boot_and_lets_go_when_killed(store, killed):
    command = [
        sys.executable,
        "-c",
        ON_MOCK_PINS,
        REPOSITORY / "docs/recipes/door.py",
        "-",
        "--rate",
        str(RATE),
    ]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0
    ) as door:
        door.stdin.write(
            pcm(in_turn([samples(examples.OWNER_AGAIN), hiss(5)]))
        )  # nobody has pressed
        time.sleep(1)
        door.send_signal(signal.SIGUSR2)
        changes = []
        while changes[-1:] != ["GPIO22 0"]:
            changes.append(door.stdout.readline().decode().strip())
        assert "GPIO17 1" not in changes
        time.sleep(0.3)
        door.stdin.write(pcm(in_turn([samples(examples.OWNER)])))
        while door.stdout.readline() != b"GPIO17 1\n":
            assert door.poll() is None
        door.terminate() if killed else door.stdin.close()
        assert [line for line in door.stdout.read().splitlines() if b"GPIO17" in line] == [
            b"GPIO17 0"
        ]


@pytest.mark.parametrize(("arguments", "status"), [(["release"], 0), (["nobody"], 2)])
def test_the_door_recipe_leaves_the_relay_driven_however_it_ends(arguments, status):
    command = [sys.executable, "-c", ON_MOCK_PINS, REPOSITORY / "docs/recipes/door.py", *arguments]
    done = subprocess.run(command, capture_output=True, text=True)
    assert (done.returncode, "GPIO17" in done.stdout) == (status, False)


def test_no_snippet_replaces_a_users_automations():
    assert [page.name for page in PAGES if re.search(r"(?m)^automation:", page.read_text())] == []


def test_the_doors_unit_is_sound(tmp_path):
    need(shutil.which("systemd-analyze"), "systemd")
    command = [
        "systemd-analyze",
        "--user",
        "--man=no",
        "verify",
        Path(REPOSITORY, "docs/recipes/door.service"),
    ]
    assert (
        subprocess.run(command, env={**os.environ, "XDG_RUNTIME_DIR": str(tmp_path)}).returncode
        == 0
    )
