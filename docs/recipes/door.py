"""A door: press the button, hear a beep, say your phrase, and the relay pulses once."""

import json
import signal
import subprocess
import sys
import time

from gpiozero import Button, Buzzer, OutputDevice

RELAY_PIN, BUTTON_PIN, BUZZER_PIN = 17, 27, 22
PULSE_SECONDS = 3
LISTEN = ["pocketsv", "listen", "--armed-by-signal"]


def main(arguments: list[str]) -> int:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))  # so that `finally` runs
    with OutputDevice(RELAY_PIN, initial_value=False) as relay:
        if arguments == ["release"]:  # for systemd, after a kill that cannot be caught
            return 0
        button, buzzer = Button(BUTTON_PIN, bounce_time=0.05), Buzzer(BUZZER_PIN)
        listener = subprocess.Popen(LISTEN + arguments, stdout=subprocess.PIPE)

        def arm() -> None:
            buzzer.beep(0.1, 0, n=1, background=False)
            listener.send_signal(signal.SIGUSR1)

        try:
            for line in listener.stdout:
                event = json.loads(line)["event"]
                if event == "ready":
                    button.when_pressed = arm
                elif event == "accepted":
                    relay.on()
                    time.sleep(PULSE_SECONDS)
                    relay.off()
                elif event in ("refused", "locked"):
                    buzzer.beep(0.05, 0.05, n=3)
        finally:
            relay.off()
            listener.terminate()
    return listener.wait()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
