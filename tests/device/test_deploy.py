import json
import os
import shlex
import shutil
import signal
import sqlite3
import subprocess
import tarfile
import time
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest
from wyoming.info import Describe

from pocketsv import container, profiles, shipped
from pocketsv.device import deploy, service
from pocketsv.errors import DeployError
from pocketsv.recipes.pocket import model
from pocketsv.shipped import examples
from tests.helpers import COMMAND, RATE, REPOSITORY, afresh, need, refusal, run, save
from tools.serving import Printing, exchange

STORE = ".local/share/pocketsv/store.sqlite3"


@pytest.fixture
def small(tmp_path):
    """A user's own profile, whose worst case is quick under qemu."""
    text = (
        profiles.load("pi-3")
        .text.replace('"5 s"', '"1.5 s"')
        .replace("most_voiceprints = 10", "most_voiceprints = 2")
    )
    (tmp_path / "my board.toml").write_text(text)
    return tmp_path / "my board.toml"


def another_release(folder, change):
    """A copy of the package, changed; as the environment that runs it."""
    for part in ("pocketsv", "firmware_profiles"):
        shutil.copytree(
            REPOSITORY / part, folder / part, ignore=shutil.ignore_patterns("__pycache__")
        )
    change(folder / "pocketsv")
    return {"env": {**os.environ, "PYTHONPATH": str(folder)}, "cwd": folder}


def with_other_weights(package):
    """Reordering the voice vector leaves a sound model, to which old voiceprints mean nothing."""
    fields, arrays = container.unpack(shipped.read(model.PATH), model.KIND)
    for name in ("embedding.weights", "embedding.bias", "embedding.shift"):
        vector, damage = np.split(arrays[name], [-1], axis=-1)
        arrays[name] = np.concatenate((np.flip(vector, -1), damage), axis=-1)
    arrays["cohort"] = arrays["cohort"][::-1]
    (package / "recipes/pocket/model.bin").write_bytes(container.pack(model.KIND, fields, arrays))


def test_enrol_upgrade_to_other_weights_and_roll_back(board, small, tmp_path):
    pi = board("arm64")
    attempts = (save(tmp_path / f"{n}.wav", afresh(examples.OWNER, n), RATE) for n in range(9))

    def verify_and_give_model():
        assert pi.shell(f"pocketsv verify ada {next(attempts)}").returncode == 0
        with closing(sqlite3.connect(pi.home / STORE)) as connection:
            return connection.execute("SELECT model FROM voiceprints").fetchone()

    assert "no earlier version" in pi.deploy("--rollback").stderr
    done = pi.deploy("--profile", small)
    assert done.returncode == 0, done.stderr
    assert pi.shell(shlex.join(["pocketsv", "enroll", "ada", *examples.TAKES])).returncode == 0
    first, first_model = pi.version(), verify_and_give_model()

    assert (
        pi.deploy(
            "--profile", small, **another_release(tmp_path / "next", with_other_weights)
        ).returncode
        == 0
    )
    assert pi.version() != first
    assert verify_and_give_model() != first_model

    assert pi.deploy("--rollback").returncode == 0
    assert pi.version() == first
    verify_and_give_model()

    with closing(sqlite3.connect(pi.home / STORE, isolation_level=None)) as connection:
        connection.execute("PRAGMA user_version=3")
    done = pi.deploy("--rollback")
    assert (done.returncode, "cannot open the store" in done.stderr, pi.version()) == (
        2,
        True,
        first,
    )


def test_voiceprints_and_a_service_travel_and_failures_change_nothing(
    store, board, small, tmp_path
):
    store.enroll("stays home", examples.TAKES[:3])
    pi = board("armhf")
    hook = 'echo "100% $POCKETSV_NAME" \\ >> log'
    done = pi.deploy(
        "--profile", small, "--with", "ada", "--service", "--on-accept", hook, "--device", "USB mic"
    )
    assert done.returncode == 0, done.stderr
    assert pi.shell(f"pocketsv verify ada {examples.OWNER}").returncode == 0
    assert b"stays home" not in pi.shell("pocketsv list").stdout
    secret = store.voiceprint("ada").recordings[0].samples[9000:9012].tobytes()
    assert [path for path in pi.files() if secret in path.read_bytes()] == [pi.home / STORE]
    assert (pi.home / STORE).stat().st_mode & 0o077 == 0

    unit = pi.home / ".config/systemd/user/default.target.wants/pocketsv.service"
    assert (
        service.unit(
            [f"--store={(pi.home / STORE).parent}", f"--on-accept={hook}", "--device=USB mic"]
        )
        == unit.read_text()
    )
    assert "enable-linger" in pi.systemd_log.read_text()
    assert "--user restart pocketsv.service" in pi.systemd_log.read_text()

    before = pi.version(), (pi.home / STORE).read_bytes()
    (tmp_path / "tight.toml").write_text(
        small.read_text()
        .replace("[multiply_adds]", "[multiply_adds]#")
        .replace('listen_second = "', 'listen_second = "1 k" #', 1)
    )
    broken = another_release(
        tmp_path / "broken",
        lambda package: (package / "recipes/pocket/model.bin").write_bytes(b"x"),
    )
    for arguments, options, cause in (
        (["--profile", small], broken, "self-test"),
        (["--profile", tmp_path / "tight.toml"], {}, "OVER by"),
        (["--profile", small, "--with", "ada"], {}, "already enrolled"),
        (["--profile", "pi-zero-w"], {}, "the board is armhf"),
        ([], {}, "give --profile"),
    ):
        done = pi.deploy(*arguments, **options)
        assert (done.returncode, cause in done.stderr) == (2, True), done.stderr

    command = [*COMMAND, "deploy", pi.address, *pi.options, "--profile", small]
    with subprocess.Popen(command, stdout=subprocess.PIPE, start_new_session=True) as interrupted:
        while b"self-test" not in interrupted.stdout.readline():
            pass
        os.killpg(interrupted.pid, signal.SIGKILL)
    assert pi.shell("flock ~/.local/lib/pocketsv/lock true").returncode == 0
    time.sleep(0.5)
    assert (pi.version(), (pi.home / STORE).read_bytes()) == before
    assert list(pi.version().parent.iterdir()) == [pi.version()]
    assert pi.shell(f"pocketsv verify ada {examples.OWNER_AGAIN}").returncode == 0


def test_a_bundle_installs_by_itself_and_holds_no_voiceprint(store, board, tmp_path):
    assert (
        run(
            "bundle", "--profile", "minimal", "--python", "3.15", "-o", tmp_path / "b.tar.gz"
        ).returncode
        == 0
    )
    with tarfile.open(tmp_path / "b.tar.gz") as archive:
        names = archive.getnames()
    assert sorted("/64/" in name and "cp315" in name for name in names if "/numpy-" in name) == [
        True
    ]
    assert not [name for name in names if "sqlite" in name]
    install = f"tar -xzf {tmp_path}/b.tar.gz && python3 pocketsv-bundle/install.py"
    assert b"--python 3.11" in board("arm64").shell(f"cd; {install}").stderr
    small = board("armhf")
    done = small.shell(f"cd; {install}")
    assert done.returncode == 0, done.stderr
    assert b"openblas" not in done.stdout
    assert (
        b"recipe siohan"
        in small.shell(shlex.join(["pocketsv", "enroll", "ada", *examples.TAKES[:3]])).stdout
    )
    serve = [small.home / ".local/bin/pocketsv", "serve", "--uri=tcp://127.0.0.1:0"]
    with Printing(serve, env={"HOME": str(small.home)}) as server:
        (info,) = exchange(json.loads(server.line())["message"], [Describe()])
    assert info.data["wake"][0]["models"][-1]["name"] == "ada"


def test_what_is_missing_comes_with_its_sudo_line(arm, board):
    pi = board("armhf")
    script = (pi.bin / "python3").read_text()
    pi.install_program("python3", script.replace(' "$@"', ' -S "$@"'))
    assert "sudo apt install python3-numpy python3-cffi" in refusal(
        "deploy", pi.address, *pi.options, "--profile", "pi-3"
    )
    pi.install_program(
        "python3", arm.python_script("armhf", openblas=False).replace(' "$@"', ' -S "$@"')
    )
    assert "python3-cffi libopenblas0" in refusal(
        "deploy", pi.address, *pi.options, "--profile", "pi-3"
    )
    pi.install_program("python3", "#!/bin/sh\nexit 127")
    assert "sudo apt install python3" in refusal("deploy", pi.address, *pi.options)
    pi.server.terminate()
    pi.server.wait()
    assert "ssh could not reach" in refusal("deploy", pi.address, *pi.options)


@pytest.mark.parametrize("openblas", [False, True])
def test_doctor_asks_for_openblas_on_armhf_until_it_is_there(arm, openblas):
    program = "from pocketsv.device import health; print(*health.of_packages())"
    printed = arm.run("armhf", "-c", program, openblas=openblas).stdout
    assert ("sudo apt install libopenblas0" in printed) != openblas


def test_the_profile_comes_from_the_board():
    board = deploy.Board("armhf", "3.13", "Raspberry Pi 4 Model B Rev 1.5", "", [])
    assert deploy.profile_for(board, None).name == "pi-4"
    with pytest.raises(DeployError, match=r"Python 3\.9"):
        deploy.profile_for(board._replace(python="3.9"), None)
    assert "no address" in refusal("deploy", "--", "-oProxyCommand=x")


def test_systemd_reads_the_unit_and_its_words_stay_text(tmp_path):
    need(shutil.which("systemd-analyze"), "systemd")
    (program := tmp_path / ".local/bin/pocketsv").parent.mkdir(parents=True)
    shutil.copy("/bin/true", program)
    (unit := tmp_path / "pocketsv.service").write_text(
        service.unit(['--on-accept=echo "50%h" $HOME \\n\nUser=root', ";", "Zoë"])
    )
    environment = {**os.environ, "HOME": str(tmp_path), "XDG_RUNTIME_DIR": str(tmp_path)}
    command = ["systemd-analyze", "--user", "--man=no", "verify", unit]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, "pocketsv" in done.stdout + done.stderr) == (0, False), done.stderr
    dump = subprocess.run(
        command, env={**environment, "SYSTEMD_LOG_LEVEL": "debug"}, capture_output=True, text=True
    ).stdout
    (line,) = [line for line in dump.splitlines() if "Command Line" in line and "pocketsv" in line]
    assert line.endswith(r'listen "--on-accept=echo \"50%h\" \$\$HOME \\n\nUser=root" ";" Zoë')
    assert Path(unit).read_text().count("\nUser") == 0
