"""Through the real PortAudio."""

import json
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pytest

import pocketsv
from pocketsv.audio import microphone
from pocketsv.shipped import examples
from tests.helpers import (
    COMMAND,
    RATE,
    Listening,
    afresh,
    hiss,
    in_turn,
    pcm,
    refusal,
    run,
    samples,
)

TAKES = [samples(path) for path in examples.TAKES]
OWNER = samples(examples.OWNER)
SECONDS = np.arange(4 * RATE) / RATE


def test_enrol_and_verify_with_alsas_own_file_device(alsa_plugin, tmp_path, monkeypatch):
    (tmp_path / "alsa.conf").write_text(
        'pcm.!default { type file; slave.pcm { type null }; file "/dev/null";'
        f' infile "{tmp_path}/in.raw"; format raw }}'
    )
    monkeypatch.setenv("ALSA_CONFIG_PATH", str(tmp_path / "alsa.conf"))
    for sounds, command, status in (
        (TAKES, "enroll", 0),
        ([OWNER], "verify", 0),
        ([samples(examples.IMPOSTOR)], "verify", 1),
    ):
        (tmp_path / "in.raw").write_bytes(pcm(in_turn([*sounds, hiss(10)])))
        assert run(command, "ada").returncode == status


def test_bad_takes_are_named_and_asked_for_again(plug_in):
    clipped = (TAKES[1] * 300).clip(-1, 1)
    plug_in().will_hear(
        in_turn([TAKES[0], clipped, samples(examples.WRONG_PHRASE), hiss(3), *TAKES[1:]])
    )
    done = run("enroll", "ada", "--timeout", 3)
    assert done.returncode == 0
    for complaint in (
        "take 2 is badly clipped",
        "take 3 is silent",
        "take 2 sounds like another phrase",
    ):
        assert complaint in done.stderr
    assert pocketsv.Store().verify("ada", examples.OWNER).accepted


def test_a_usb_microphone_that_refuses_16_khz_and_mono(store, plug_in):
    plug_in(rate=44100, channels=2).will_hear(samples(examples.OWNER, 44100))
    assert run("verify", "ada").returncode == 0


@pytest.mark.parametrize("other_level", [0, 0.05])
@pytest.mark.parametrize("live", [0, 1])
def test_a_faint_i2s_microphone_with_an_offset_and_a_useless_channel(
    store, plug_in, live, other_level
):
    faint = in_turn([hiss(0, rate=48000), samples(examples.OWNER, 48000)], rate=48000) / 100 - 0.05
    both = [hiss(10, other_level, 48000)[: len(faint)]] * 2
    both[live] = faint
    plug_in(rate=48000, channels=2, bits=32).will_hear(np.transpose(both))
    assert run("verify", "ada").returncode == 0


@pytest.mark.parametrize(
    "heard",
    [
        np.r_[0.9 * np.exp(-np.arange(3000) / 200), OWNER],
        np.r_[np.zeros(RATE // 2), OWNER],
        np.resize(in_turn([OWNER], 3), 4 * RATE)
        + 0.03 * np.sin(100 * np.pi * SECONDS)
        + 0.004 * np.sin(300 * np.pi * SECONDS),
        (OWNER * 5).clip(-1, 1),
        OWNER[int(0.3 * RATE) :],
        np.r_[hiss(5), OWNER],
        np.r_[np.zeros(RATE), OWNER, np.zeros(20 * RATE)][: 20 * RATE] + hiss(20, 0.003),
    ],
    ids=["pop", "zeros", "hum", "clipping", "at once", "hesitation", "steady noise"],
)
def test_awkward_audio_is_accepted(store, plug_in, heard):
    plug_in().will_hear(heard)
    assert run("verify", "ada").returncode == 0


@pytest.mark.parametrize(
    ("heard", "reasons"),
    [
        (hiss(20), {"no_speech"}),
        (np.tile(samples(examples.WRONG_PHRASE)[4800:-4800], 30), {"wrong_phrase", "cut_off"}),
    ],
    ids=["nobody", "endless talk"],
)
def test_it_always_ends(store, plug_in, heard, reasons):
    plug_in().will_hear(heard)
    assert json.loads(run("verify", "ada", "--json", "--timeout", 1).stdout)["reason"] in reasons


def test_an_enrolment_with_nobody_speaking_gives_up_and_stores_nothing(plug_in):
    plug_in().will_hear(hiss(20))
    assert "nothing was enrolled" in refusal("enroll", "ada", "--timeout", 1)
    assert pocketsv.Store().list() == []


def test_a_take_with_an_overflow_is_asked_for_again(plug_in):
    device = plug_in(speed=4)
    device.will_hear(in_turn([hiss(4), *TAKES]))
    with subprocess.Popen(
        [*COMMAND, "enroll", "ada"], stderr=subprocess.PIPE, text=True
    ) as process:
        try:
            assert any("Take 2" in line for line in process.stderr)
            time.sleep(0.1)
            device.cue("Overflow")
            assert "input overflow" in process.stderr.readline()
            assert "Take 2" in process.stderr.readline()
        finally:
            process.kill()


@pytest.mark.parametrize(
    ("cue", "cause"),
    [("Gone", "no microphone"), ("Busy", "busy"), ("Stalled", "stopped delivering"), ("", "muted")],
)
def test_a_faulty_device_is_named(store, plug_in, cue, cause):
    device = plug_in()
    device.will_hear(np.zeros(RATE))
    device.cue(cue)
    assert cause in refusal("verify", "ada", "--timeout", 1)


def test_a_missing_portaudio_is_named_and_files_do_without_it(store, tmp_path):
    (tmp_path / "sounddevice.py").write_text("raise OSError('PortAudio library not found')")
    assert "apt install libportaudio2" in refusal("verify", "ada", cwd=tmp_path)
    assert "apt install libportaudio2" in refusal("listen", cwd=tmp_path)
    assert run("verify", "ada", examples.OWNER, cwd=tmp_path).returncode == 0


def test_a_device_is_chosen_by_part_of_its_name_and_can_be_saved(store, plug_in):
    plug_in()
    plug_in("usb_front_door").will_hear(OWNER)
    plug_in("usb_back_door")
    assert "fits several" in refusal("verify", "ada", "--device", "USB")
    assert "usb_back_door" in refusal("verify", "ada", "--device", "webcam")
    assert run("doctor", "--device", "FRONT", "--save").returncode == 0
    assert run("verify", "ada").returncode == 0
    assert (
        microphone.lasting_name(microphone.Device(3, "PnP: USB Audio (hw:2,0)", 1, 48000, False))
        == "PnP: USB Audio"
    )


def test_a_channel_is_saved_with_its_device(store, plug_in):
    plug_in().will_hear(samples(examples.OWNER_AGAIN))
    voice = in_turn([OWNER])
    others = [np.resize(samples(examples.IMPOSTOR), len(voice))] * 3
    plug_in("array", channels=4).will_hear(np.transpose([*others, voice]))
    assert run("verify", "ada", "--device", "array").returncode == 1
    assert "choose 1 to 4" in run("doctor", "--device", "array", "--channel", 5, "--save").stdout
    assert run("doctor", "--device", "array", "--channel", 4, "--save").returncode == 0
    assert run("verify", "ada").returncode == 0
    assert "replay" in run("verify", "ada", "--device", "arr", "--json").stdout
    assert run("verify", "ada", "--device", "default").returncode == 0


@pytest.mark.parametrize("other", ["inverted", "noisy"])
def test_a_stereo_card_behind_alsas_plug_is_not_mixed_down(store, plug_in, other):
    voice = in_turn([samples(examples.OWNER, 48000)], rate=48000) / 4
    spare = -voice if other == "inverted" else hiss(10, 0.2, 48000)[: len(voice)]
    plug_in("card", rate=48000, channels=2, bits=32).will_hear(np.transpose([spare, voice]))
    with open(os.environ["ALSA_CONFIG_PATH"], "a") as configuration:
        configuration.write('pcm.!default { type plug; slave.pcm "card" }')
    assert run("verify", "ada").returncode == 0


def test_listen_says_that_the_microphone_is_muted_until_it_is_not(store, plug_in):
    plug_in().will_hear(np.r_[np.zeros(7 * RATE), OWNER])
    with Listening() as door:
        events = [door.next(skipping=None) for _ in range(4)]
    assert [e["event"] for e in events] == ["ready", "microphone_muted", "ready", "accepted"]
    assert "unmute" in events[1]["message"]


@pytest.mark.parametrize(
    ("heard", "status"), [(OWNER, 0), (hiss(5, 1e-3), 1)], ids=["speech", "hiss"]
)
def test_doctor_fails_unless_it_hears_speech(plug_in, heard, status):
    plug_in().will_hear(heard)
    done = run("doctor")
    assert (done.returncode, "none was heard" in done.stdout) == (status, bool(status))


def test_the_library_records(store, plug_in):
    plug_in(rate=48000).will_hear(samples(examples.OWNER, 48000))
    program = "import pocketsv; print(pocketsv.Store().verify('ada', pocketsv.record()).name)"
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "ada\n"


@pytest.mark.parametrize("fault", ["Gone", "Stalled"])
def test_listen_says_that_the_microphone_is_lost_and_finds_it_again(store, plug_in, fault):
    device = plug_in(speed=2)
    with Listening() as door:
        assert door.next()["event"] == "ready"
        device.cue(fault)
        assert door.next()["event"] == "microphone_lost"
        device.will_hear(OWNER)
        device.cue("")
        assert [door.next()["event"] for _ in range(2)] == ["ready", "accepted"]


def test_people_enrol_at_the_door_while_it_listens(plug_in):
    device = plug_in(speed=8)
    with Listening() as door:
        assert door.next()["event"] == "ready"
        assert "another `pocketsv listen`" in refusal("listen")
        for sounds, command in (
            (TAKES, ["enroll", "ada"]),
            ([OWNER], ["verify", "ada"]),
            ([OWNER], ["doctor"]),
        ):
            device.will_hear(in_turn(sounds))
            borrower = subprocess.Popen([*COMMAND, *command], stderr=subprocess.PIPE)
            assert door.next()["event"] == "microphone_lent"
            borrower.stderr.readline()  # it has the microphone open
            time.sleep(0.1)
            device.will_hear(afresh(examples.OWNER_AGAIN, 6) if command[0] == "verify" else hiss(1))
            assert borrower.wait(60) == 0
            assert door.next()["event"] == "ready"
            if command[0] == "verify":  # `enroll` hands it back before the voiceprint is stored
                assert door.next()["name"] == "ada"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_stopping_an_enrolment_leaves_no_traceback_and_no_voiceprint(plug_in, stop):
    plug_in(speed=2).will_hear(in_turn(TAKES))
    with subprocess.Popen(
        [*COMMAND, "enroll", "ada"], stderr=subprocess.PIPE, text=True
    ) as process:
        assert any("Take 2" in line for line in process.stderr)
        process.send_signal(stop)
        assert process.wait(30) == 128 + stop
        assert "Traceback" not in process.stderr.read()
    assert pocketsv.Store().list() == []


def test_doctor_reports_faults_with_remedies(store, plug_in):
    device = plug_in(rate=48000, channels=2, bits=32)
    hum = 0.1 * np.sin(100 * np.pi * np.arange(5 * 48000) / 48000)
    device.will_hear(np.transpose([0 * hum, hum + 0.05]))
    report = run("doctor").stdout
    for finding in (
        "channel 1 is dead",
        "50 Hz mains hum",
        "DC offset",
        "1 sound voiceprint",
        "accepts the example",
    ):
        assert finding in report
    device.will_hear((hum * 30).clip(-1, 1))
    done = run("doctor")
    assert (done.returncode, "lower the gain" in done.stdout) == (1, True)
    device.cue("Gone")
    assert "none was found" in run("doctor").stdout
