import json
import os
import subprocess

import pytest

from pocketsv.shipped import examples
from tests.helpers import RATE, Listening, afresh, hiss, in_turn, pcm, refusal, run, stranger
from tools import serving
from tools.serving import detect


def said(number, path=examples.OWNER):
    return in_turn([hiss(0), afresh(path, number)], 1)


def messages(subscriber, until):
    """Up to the first that holds `until`, as (retained, topic, payload)."""
    found = []
    while not found or until not in " ".join(found[-1][1:]):
        retained, topic, payload = subscriber.line().rstrip("\n").split(" ", 2)
        found.append((retained == "1", topic, payload))
    return found


def retained(broker, *options):
    subscriber = broker.subscribe(*options)
    where = ["-h", "127.0.0.1", "-p", str(broker.port), *options]
    subprocess.run(["mosquitto_pub", *where, "-t", "end", "-m", "."], check=True)
    return {topic: payload for kept, topic, payload in messages(subscriber, "end .") if kept}


def test_only_a_guarded_name_reaches_the_accept_entity(waking, serve, mosquitto):
    broker = mosquitto()
    subscriber = broker.subscribe()
    server = serve("--mqtt", f"{broker.url}/hall")
    configs = {topic: json.loads(text) for _, topic, text in messages(subscriber, "online")[:-1]}
    accept = configs.pop("homeassistant/event/pocketsv_hall/accept/config")
    speaker = configs.pop("homeassistant/sensor/pocketsv_hall/speaker/config")
    assert (accept["event_types"], configs) == (["accepted"], {})

    detect(server.uri, in_turn([said(0), stranger(0)]), "anyone")
    detect(server.uri, said(9, examples.WRONG_PHRASE), "household")
    sent = [(t, json.loads(text)) for _, t, text in messages(subscriber, accept["state_topic"])]
    assert all(fields.pop("time") for _, fields in sent)
    assert sent == [
        (speaker["state_topic"], {"name": "ada", "guarded": False}),
        (speaker["state_topic"], {"name": None, "guarded": False}),
        (speaker["state_topic"], {"name": "ada", "guarded": True}),
        (accept["state_topic"], {"event_type": "accepted", "name": "ada", "label": "default"}),
    ]
    server.stop()
    subscriber.wait_for("offline")
    kept = retained(broker)
    assert kept.pop(accept["availability_topic"]) == "offline"
    assert [topic.endswith("/config") for topic in kept] == [True, True]


def test_an_accept_while_the_broker_is_away_is_never_sent(store, mosquitto):
    broker = mosquitto()
    with Listening("-", "--rate", RATE, "--mqtt", broker.url) as door:
        assert door.next()["event"] == "ready"
        broker.stop()
        assert b"events are not sent" in door.process.stderr.readline()
        door.send(said(0))
        assert door.next()["event"] == "accepted"
        broker = mosquitto(broker.port)
        log = [broker.line()]
        while "/availability" not in log[-1] or "PUBLISH" not in log[-1]:
            log.append(broker.line())
        subscriber = broker.subscribe()
        door.send(said(1))
        door.process.stdin.close()
        topics = [topic.rpartition("/")[2] for _, topic, _ in messages(subscriber, "offline")]
    assert topics.count("accept") == 1
    assert not [line for line in log if "/accept'" in line]


@pytest.mark.parametrize("source", ["file", "environment"])
def test_credentials_come_from_a_file_or_the_environment(store, mosquitto, tmp_path, source):
    subprocess.run(
        ["mosquitto_passwd", "-c", "-b", tmp_path / "users", "door", "p@ss word"], check=True
    )
    broker = mosquitto(settings=f"password_file {tmp_path / 'users'}")
    subscriber = broker.subscribe("-u", "door", "-P", "p@ss word")
    listen = ["listen", "-", "--rate", RATE, "--mqtt", broker.url, "--on-accept", "env >&2"]
    assert "check the credentials" in run(*listen).stderr

    (tmp_path / "secret").write_text("door\np@ss word\n")
    variables = {"POCKETSV_MQTT_USERNAME": "door", "POCKETSV_MQTT_PASSWORD": "p@ss word"}
    if source == "file":
        listen, variables = [*listen, "--mqtt-credentials", tmp_path / "secret"], {}
    done = run(*listen, data=pcm(said(0)), env={**os.environ, **variables})
    assert '"name": "ada"' in subscriber.wait_for("/accept {")
    assert "POCKETSV_NAME=ada" in done.stderr and "p@ss" not in done.stderr


def test_mqtts_trusts_only_a_certificate_that_the_machine_does(store, mosquitto, tmp_path):
    certificate, key = tmp_path / "certificate", tmp_path / "key"
    request = "req -x509 -nodes -newkey ed25519 -subj /CN=x -addext subjectAltName=IP:127.0.0.1"
    subprocess.run(
        ["openssl", *request.split(), "-keyout", key, "-out", certificate],
        check=True, capture_output=True,
    )  # fmt: skip
    broker = mosquitto(settings=f"allow_anonymous true\ncertfile {certificate}\nkeyfile {key}")
    listen = ["listen", "-", "--rate", RATE, "--mqtt", broker.url.replace("mqtt", "mqtts")]
    assert "certificate" in run(*listen).stderr
    trusting = {**os.environ, "SSL_CERT_FILE": str(certificate)}
    assert "MQTT" not in run(*listen, data=pcm(said(0)), env=trusting).stderr
    broker.wait_for("/accept'")


def test_a_bad_broker_is_one_line_that_repeats_no_password(tmp_path):
    url = f"mqtt://127.0.0.1:{serving.free_port()}"
    line = refusal("listen", "-", "--mqtt", url.replace("//", "//door:hunter2@"))
    assert "--mqtt-credentials" in line and "hunter2" not in line
    assert "mqtt://HOST" in refusal("listen", "-", "--mqtt", f"{url}/a/#")
    assert "cannot read" in refusal(
        "listen", "-", "--mqtt", url, "--mqtt-credentials", tmp_path / "no"
    )
    assert "two lines" in refusal(
        "listen", "-", "--mqtt", url, "--mqtt-credentials", examples.OWNER
    )
