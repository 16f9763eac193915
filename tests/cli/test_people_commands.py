import json

import pytest

from pocketsv.cli.main import main
from pocketsv.shipped import examples
from tests.helpers import afresh, save


@pytest.fixture
def command(capsys):
    def run_here(*words):
        status = main(list(map(str, words)))
        return status, "".join(capsys.readouterr())

    return run_here


def test_a_second_phrase_from_enrolment_to_removal(store, command, tmp_path):
    lock = [save(tmp_path / f"{n}.wav", afresh(examples.WRONG_PHRASE, n)) for n in range(6)]
    assert "enrolled: ada, phrase lock" in command("enroll", "ada", *lock[:3], "--phrase=lock")[1]
    assert command("verify", "ada", lock[3])[0] == command("identify", lock[3])[0] == 1
    assert command("verify", "ada", lock[3], "--phrase=lock")[1].startswith(
        "accepted: ada, phrase lock"
    )
    assert json.loads(command("identify", lock[4], "--any-phrase", "--json")[1])["phrase"] == "lock"
    assert json.loads(command("history", "ada", "--json")[1])["attempts"][-1]["phrase"] == "lock"

    assert command("rename", "ada", "eve")[0] == command("suspend", "eve")[0] == 0
    assert "suspended" in command("list")[1]
    assert "suspended" in command("verify", "eve", lock[5], "--phrase=lock")[1]
    assert command("resume", "eve")[0] == command("verify", "eve", lock[5], "--any-phrase")[0] == 0
    assert "from 2099-05-17 11:00" in command("suspend", "eve", "--from", "2099-05-17 11:00")[1]
    assert command("remove", "eve", "--phrase", "lock")[0] == 0
    assert [entry["phrase"] for entry in json.loads(command("list", "--json")[1])] == ["default"]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["verify", "ada", examples.OWNER, "--phrase=lock"], "one of 'default'"),
        (["verify", "ada", examples.OWNER, "--phrase=a", "--any-phrase"], "not allowed"),
        (["listen", "ada", "-", "--phrase="], "blank"),
        (["remove", "ada", "--phrase="], "blank"),
        (["remove", "ada", "--phrase=lock"], "no phrase labelled 'lock'"),
        (["remove", "ada", "--free-speech"], "no free speech"),
        (["enroll", "ada", examples.OWNER, "--free-speech", "--phrase=a"], "has no phrase"),
        (["rename", "bo", "cy"], "nobody named 'bo'"),
        (["suspend", "ada", "--from", "tomorrow"], "not a time"),
        (["suspend", "ada", "--from", "0001-01-01"], "year 1"),
    ],
)
def test_bad_input_gets_one_line_and_changes_nothing(store, command, words, cause):
    before = store.list()
    status, printed = command(*words)
    assert (status, cause in printed, printed.count("\n")) == (2, True, 1), printed
    assert store.list() == before
