"""A door: press the button, hear a beep, say your phrase, and the relay pulses once."""

import json
import os
import signal
import subprocess
import sys
import time
import traceback

from gpiozero import Button, Buzzer, OutputDevice

RELAY_PIN, BUTTON_PIN, BUZZER_PIN = 17, 27, 22
PULSE_SECONDS = 3
OPENING_LABEL = "default"  # as in `pocketsv enroll NAME --phrase LABEL`; no other phrase opens
LISTEN = ["pocketsv", "listen", "--armed-by-signal", f"--phrase={OPENING_LABEL}"]


def guard_door(relay: OutputDevice, arguments: list[str]) -> int:
    button, buzzer = Button(BUTTON_PIN, bounce_time=0.05), Buzzer(BUZZER_PIN)
    listener = subprocess.Popen(LISTEN + arguments, stdout=subprocess.PIPE)

    def arm() -> None:
        buzzer.beep(0.1, 0, n=1, background=False)
        listener.send_signal(signal.SIGUSR1)

    try:
        for line in listener.stdout:
            fields = json.loads(line)
            event = fields["event"]
            if event == "ready":
                button.when_pressed = arm
            elif event == "accepted" and fields["phrase"] == OPENING_LABEL:
                relay.on()
                time.sleep(PULSE_SECONDS)
                relay.off()
            elif event in ("refused", "locked"):
                buzzer.beep(0.05, 0.05, n=3)
    finally:
        relay.off()
        buzzer.off()
        listener.terminate()
    return listener.wait()


def main(arguments: list[str]) -> None:
    for stop in (signal.SIGTERM, signal.SIGINT, signal.SIGHUP):
        signal.signal(stop, lambda *_: sys.exit())  # so that `finally` runs
    relay, status = OutputDevice(RELAY_PIN, initial_value=False), 0
    try:
        if arguments != ["release"]:  # systemd's call, after a kill that cannot be caught
            status = guard_door(relay, arguments)
    except Exception:
        traceback.print_exc()
        status = 1
    finally:
        # A normal exit runs gpiozero's clean-up, which leaves the relay's pin a floating input.
        os._exit(status)


if __name__ == "__main__":
    main(sys.argv[1:])
