"""`enroll --words` and `verify --challenge`, as commands."""

import json
import re
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

import pocketsv
from pocketsv.cli.enroll_words import word_of
from tests.helpers import COMMAND, RATE, REPOSITORY, hiss, in_turn, pcm, refusal, run, save
from tests.rig.words import STRANGER, WORDS, said, saying, takes_of

ASK = ("verify", "ada", "--challenge")
FIXED = WORDS[:4]
# A fake microphone's sound is laid down before the command starts.
WITH_FIXED_PROMPT = """
import secrets
from pocketsv.cli import process
secrets.SystemRandom.sample = lambda _, words, count: words[:count]
process.run()
"""


def wait_until_ended(process_id):
    status = Path(f"/proc/{process_id}/stat")
    with suppress(OSError):
        while " Z " not in status.read_text():
            time.sleep(0.02)


def asked(*arguments):
    """A running challenge, and its words."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    process = subprocess.Popen([*COMMAND, *ASK, *map(str, arguments)], **pipes)
    line = process.stderr.readline().decode()
    assert "short pause after each" in line
    return process, line.strip().split(": ")[1].split(", ")


def test_from_files_named_by_word_to_an_accept_and_a_removal(tmp_path):
    files = [
        save(tmp_path / f"{word}-{number}.wav", take)
        for word in WORDS
        for number, take in enumerate(takes_of(word))
    ]
    (tmp_path / "sieben").mkdir()
    files += [save(tmp_path / f"sieben/{n}.wav", t) for n, t in enumerate(takes_of("seven", 3))]
    done = run("enroll", "ada", "--words", ", ".join([*WORDS, "sieben"]), *files)
    assert done.stdout == "enrolled: ada, 7 words (21 takes, recipe pocket)\n"
    assert "'seven' and 'sieben' are too alike to tell apart, so 'sieben' will never" in done.stderr
    process, words = asked("-", "--rate", RATE, "--json")
    decision = json.loads(process.communicate(pcm(saying(words)))[0])
    assert (process.returncode, decision["name"]) == (0, "ada")
    assert "(words)" in run("list").stdout
    assert run("doctor", "--no-microphone").returncode == 0
    assert run("remove", "ada", "--words").returncode == 0
    assert pocketsv.Store().list() == []


@pytest.mark.parametrize(
    ("path", "word"),
    [
        ("takes/Six_2.wav", "six"),
        ("sixty3.flac", "sixty"),
        ("1/11.wav", "1"),
        ("11-1.wav", "11"),
        ("fu\u0308nf (2).wav", "fünf"),
    ],
)
def test_a_file_is_named_by_its_folder_or_the_start_of_its_name(path, word):
    assert word_of(path, ["six", "sixty", "1", "11", "fünf"]) == word


def test_a_guided_enrolment_asks_again_for_a_bad_take(plug_in):
    takes = [said(word, take) for word in WORDS for take in range(3)]
    takes.insert(4, (takes[4] * 300).clip(-1, 1))
    plug_in().will_hear(in_turn([hiss(0.1), *takes], pause=0.9))
    done = run("enroll", "ada", "--words", ",".join(WORDS))
    assert done.returncode == 0, done.stderr
    assert done.stderr.count('say "window"') == 4
    challenge = (store := pocketsv.Store()).challenge("ada")
    assert store.answer(challenge, saying(challenge.words), RATE)


@pytest.mark.parametrize("then_answered", [True, False])
def test_the_devices_own_prompt_is_never_the_answer(words_store, tmp_path, then_answered):
    """Not even in the owner's voice."""
    spoken = tmp_path / "spoken"
    waiting = f"echo $$ >&2; until [ -e {spoken} ]; do sleep 0.05; done"
    process, words = asked("-", "--rate", RATE, "--timeout", 20, "--on-prompt", waiting)
    with process:
        # A pipe and its reader hold under 0.4 MB, so this write ends after the words were read.
        process.stdin.write(pcm(in_turn([saying(words)], pause=15)))
        process.stdin.flush()
        spoken.touch()
        wait_until_ended(int(process.stderr.readline()))
        answer = saying(words, take=11, pause=1.2) if then_answered else hiss(1)
        done = process.communicate(pcm(in_turn([hiss(0), answer])))[0].decode()
    assert done.startswith("accepted: ada" if then_answered else "not accepted: no speech")


def test_the_microphone_hears_the_answer_after_the_docs_prompt(words_store, plug_in):
    page = (REPOSITORY / "docs/challenge.md").read_text()
    command = re.search(r"--on-prompt '(espeak-ng.*?)'", page)[1]
    plug_in(speed=2).will_hear(in_turn([hiss(0), saying(FIXED)], pause=3))
    silent = command.replace("espeak-ng", "espeak-ng -q -x")
    done = subprocess.run(
        [sys.executable, "-c", WITH_FIXED_PROMPT, *ASK, "--on-prompt", silent],
        capture_output=True, text=True, timeout=120,
    )  # fmt: skip
    assert (done.returncode, "w'Ind" in done.stderr) == (0, True), done.stdout + done.stderr


def test_words_stay_text_and_a_file_is_read_after_the_prompt(tmp_path):
    words = [f"-$(touch {n}) '{word}" for n, word in enumerate(WORDS)]
    takes = {text: takes_of(word) for text, word in zip(words, WORDS, strict=True)}
    pocketsv.Store().enroll_words("ada", takes, RATE)
    (folder := tmp_path / "work").mkdir()
    save(tmp_path / "stranger.wav", saying(WORDS[:4], voice=STRANGER))
    command = 'cat; echo "$POCKETSV_WORDS"; cp ../stranger.wav answer.wav'
    done = run(*ASK, "answer.wav", "--on-prompt", command, cwd=folder)
    prompt, piped, variable = done.stderr.splitlines()
    assert (done.returncode, prompt.endswith(piped), piped) == (1, True, variable)
    assert set(piped.split(", ")) < set(words)
    assert [path.name for path in folder.iterdir()] == ["answer.wav"]


def test_what_cannot_run_says_why_and_costs_no_failure(words_store, tmp_path, monkeypatch):
    (tmp_path / "none.conf").write_text("pcm.!default { type hw; card 99 }")
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "none.conf"))
    listed = ",".join(WORDS)
    for arguments, cause in (
        ((*ASK, save(tmp_path / "old.wav", hiss(1))), "not yet chosen"),
        ((*ASK, "--any-phrase"), "no phrase"),
        (ASK, "microphone|PortAudio"),
        (("verify", "ada", "--on-prompt", "true"), "give --challenge"),
        (("verify", "ada", tmp_path / "old.wav"), "verify --challenge"),
        (("enroll", "bo", "--words", listed, "--add"), "does not go with --add"),
        (("enroll", "bo", "--words", listed, tmp_path / "old.wav"), "none of the words"),
    ):
        assert re.search(cause, refusal(*arguments))
    assert words_store.history() == []


def test_a_failed_prompt_is_a_failure_and_a_lock_shows_no_words(words_store):
    assert "status 3" in refusal(*ASK, "answer.wav", "--on-prompt", "exit 3")
    for _ in range(4):
        words_store.challenge("ada")
    done = run(*ASK, "-")
    assert (done.returncode, done.stderr, "locked" in done.stdout) == (1, "", True)
