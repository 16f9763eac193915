import json

import pytest

from pocketsv.cli.main import main
from pocketsv.device import bundle, deploy, service

SERVING = ["--uri=tcp://0.0.0.0:10400", "--allow=192.0.2.9"]


@pytest.fixture
def sent(monkeypatch):
    """What `deploy` asks of a board. tests/device has it installed, and runs `serve` there."""
    requests, board = [], deploy.Board("arm64", "3.11", "Raspberry Pi 4", "/store", [])
    monkeypatch.setattr(bundle, "build", lambda *_, **__: b"")
    monkeypatch.setattr(deploy.Target, "probe", lambda _: board)
    monkeypatch.setattr(
        deploy.Target, "_run", lambda _, __, data: requests.append(json.loads(data))
    )
    return requests


def test_the_service_can_run_serve(sent):
    options = [
        "--mqtt=mqtt://192.0.2.9",
        SERVING[0],
        "--asr=tcp://192.0.2.9:1",
        SERVING[1],
        "--tag",
    ]
    assert main(["deploy", "pi@board", "--service", "--serve", *options]) == 0
    (request,) = sent
    assert request["unit"] == service.unit(["--store=/store", *options], "serve")
    assert "bin/pocketsv serve " in request["unit"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--serve"], "need --service"),
        (["--service", *SERVING], "add --serve"),
        (["--service", "--serve", SERVING[0]], "--allow"),
        (["--service", "--serve", "--device=USB"], "no microphone"),
        (["--service", "--mqtt=mqtt://door:secret@127.0.0.1"], "--mqtt-credentials"),
    ],
)
def test_a_service_that_could_not_start_is_not_sent(sent, capsys, arguments, cause):
    assert (main(["deploy", "pi@board", *arguments]), sent) == (2, [])
    assert cause in capsys.readouterr().err
