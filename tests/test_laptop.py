"""What must work on any laptop. `tools/test_elsewhere` also runs this under Wine."""

import ctypes
import io
import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

import pocketsv
from pocketsv.cli.main import main
from pocketsv.device import bundle
from pocketsv.shipped import examples
from pocketsv.storage.database import default_folder
from tests.helpers import COMMAND, RATE, afresh, in_turn, pcm, run, samples, stranger


def is_private(path):
    if sys.platform != "win32":
        return os.stat(path).st_mode & 0o077 == 0
    security, access_list = ctypes.WinDLL("advapi32"), 4
    descriptor, text = ctypes.create_string_buffer(4096), ctypes.c_wchar_p()
    assert security.GetFileSecurityW(
        str(path), access_list, descriptor, len(descriptor), ctypes.byref(ctypes.c_ulong())
    )
    assert security.ConvertSecurityDescriptorToStringSecurityDescriptorW(
        descriptor, 1, access_list, ctypes.byref(text), None
    )
    return len(set(re.findall(r";([^;]+)\)", text.value)) - {"SY"}) == 1


def test_a_person_from_enrolment_to_removal(tmp_path):
    takes = [
        shutil.copy(take, tmp_path / f"Zoë's {n}.flac") for n, take in enumerate(examples.TAKES)
    ]
    assert run("enroll", "Zoë 李", *takes).returncode == 0
    assert run("verify", "Zoë 李", examples.IMPOSTOR).returncode == 1
    done = run("identify", "-", "--json", data=Path(examples.OWNER).read_bytes())
    assert json.loads(done.stdout)["name"] == "Zoë 李"
    assert run("doctor", "--no-microphone").returncode == 0
    assert main(["export", str(tmp_path / "all")]) == main(["remove", "Zoë 李"]) == 0
    assert run("import", "-", data=(tmp_path / "all").read_bytes()).returncode == 0
    assert pocketsv.Store().verify("Zoë 李", examples.OWNER).reason is pocketsv.Reason.REPLAY


def test_the_store_and_exports_are_private_in_a_folder_that_is_not(tmp_path):
    (shared := tmp_path / "shared").mkdir()
    (shared / "notes").touch()
    (shared / "notes").chmod(0o644)
    assert not is_private(shared / "notes")
    for folder in (shared, shared / "own"):
        store = pocketsv.Store(folder)
        store.enroll("ada", examples.TAKES[:3])
        assert is_private(store.database.file)
    store.export(shared / "export")
    assert is_private(shared / "export")
    assert is_private(shared / "own")


def test_the_default_store_is_where_the_system_keeps_such_data(monkeypatch):
    for name in ("POCKETSV_STORE", "XDG_DATA_HOME"):
        monkeypatch.delenv(name, raising=False)
    usual = {"win32": "Local", "darwin": "Application Support"}.get(sys.platform, "share")
    assert Path(default_folder()).parts[-2:] == (usual, "pocketsv")


def test_a_lockout_holds_in_another_process(store):
    for number in range(5):
        assert not store.verify("ada", stranger(number), RATE).accepted
    assert json.loads(run("verify", "ada", examples.OWNER, "--json").stdout)["reason"] == "locked"


def test_listen_and_a_stalled_recorder_on_a_pipe(store):
    data = pcm(in_turn([samples(examples.OWNER), afresh(examples.WRONG_PHRASE, 0)]))
    events = run("listen", "-", "--rate", RATE, data=data).stdout.splitlines()
    assert [json.loads(line)["event"] for line in events] == ["ready", "accepted"]
    command = [*COMMAND, "verify", "ada", "-", "--rate", "16000", "--timeout", "0.5"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE) as stalled:
        assert (stalled.wait(60), b"stalled" in stalled.stderr.read()) == (2, True)


def test_evaluate(tmp_path):
    rows = [f"{path},ada,gate,enroll" for path in examples.TAKES[:3]]
    rows += [f"{examples.OWNER},ada,gate,test", f"{examples.IMPOSTOR},bo,gate,test"]
    (tmp_path / "m.csv").write_text("\n".join(["path,speaker,phrase,role", *rows]), "utf-8")
    assert main(["evaluate", str(tmp_path / "m.csv"), "--scores", str(tmp_path / "s.csv")]) == 0
    reasons = [row.rpartition(",")[2] for row in (tmp_path / "s.csv").read_text().splitlines()]
    assert reasons[:2] == ["reason", "accepted"]
    assert len(reasons) == 3


def test_deploy_sends_a_bundle_that_linux_can_unpack(store, monkeypatch):
    """tests/device has the board's side, and the real ssh and pip."""
    sent = []

    def ssh(command, input, **_):
        sent.append((command, input))
        board = {
            "architecture": "arm64",
            "python": "3.11",
            "model": "Raspberry Pi 4",
            "store": "/s",
            "missing": [],
        }
        return subprocess.CompletedProcess(command, 0, json.dumps(board).encode())

    monkeypatch.setattr(bundle, "wheels", lambda *_: {})
    monkeypatch.setattr(subprocess, "run", ssh)
    assert main(["deploy", "pi@board", "--with", "ada", "--service"]) == 0
    command, data = sent[-1]
    size = int(re.search(r"head -c (\d+)", command[-1])[1])
    with tarfile.open(fileobj=io.BytesIO(data[:size])) as archive:
        assert "pocketsv-bundle/app/pocketsv/cli/main.py" in archive.getnames()
        assert not [name for name in archive.getnames() if "\\" in name]
    assert '"--store=/s"' in json.loads(data[size:])["unit"]
