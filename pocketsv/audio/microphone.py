"""Microphones, through PortAudio, which is loaded only when one is opened."""

import re
import sys
import time
from contextlib import suppress
from typing import Any, NamedTuple, Self

import numpy as np

from pocketsv import limits
from pocketsv.arrays import Floats, Whole
from pocketsv.audio import sound
from pocketsv.audio.source import BLOCK_MS, MultichannelSource, OverflowedError
from pocketsv.errors import MicrophoneError

_STALL_SECONDS = 1.5
_OVERFLOW = "audio was lost (input overflow): the board is too busy; try again"
_BUFFER_SECONDS = 0.5  # rides out a busy board
_POLL_SECONDS = 0.01
_RATES_HZ = (16000, 48000, 44100, 32000, 22050, 96000, 8000)
_EVERY_COUNT = 128  # PortAudio's cap on the channels that an ALSA device offers
_DEVICE_UNAVAILABLE = -9985
_BUSY_ADVICE = "close the program that holds it"
if sys.platform == "linux":
    _BUSY_ADVICE += " (`fuser -v /dev/snd/*` names it)"
_open_streams: set[object] = set()


class Device(NamedTuple):
    number: int
    name: str
    channels: int
    rate: int
    default: bool


def _portaudio() -> Any:
    try:
        import sounddevice
    except OSError as error:
        raise MicrophoneError(
            "PortAudio is not installed: sudo apt install libportaudio2"
        ) from error
    except Exception as error:  # its own error class is out of reach when the import fails
        raise MicrophoneError(
            f"PortAudio cannot start ({error}): check ~/.asoundrc and the sound server"
        ) from error
    return sounddevice


def rescan() -> None:
    """PortAudio lists devices only as it starts, and starting again would close any stream."""
    if not _open_streams:
        portaudio = _portaudio()
        with suppress(portaudio.PortAudioError):
            portaudio._terminate()
        with suppress(portaudio.PortAudioError):
            portaudio._initialize()


def devices() -> list[Device]:
    portaudio = _portaudio()
    try:
        listed, default = portaudio.query_devices(), portaudio.default.device[0]
    except portaudio.PortAudioError:
        return []
    return [
        Device(n, d["name"], d["max_input_channels"], int(d["default_samplerate"]), n == default)
        for n, d in enumerate(listed)
        # Windows lists each microphone again under each of its four audio interfaces.
        if d["max_input_channels"] and (sys.platform != "win32" or d["hostapi"] == 0)
    ]


def find(wanted: str | None) -> Device:
    """By whole name, number or part of a name; None is the system's default."""
    found = devices()
    if not found:
        raise MicrophoneError(
            f"no microphone was found: plug one in, or if it is busy, {_BUSY_ADVICE};"
            " `pocketsv doctor` says more"
        )
    if wanted is None:
        return max(found, key=lambda device: device.default)
    matches = [d for d in found if wanted.casefold() in (d.name.casefold(), str(d.number))]
    matches = matches or [d for d in found if wanted.casefold() in d.name.casefold()]
    if len(matches) == 1:
        return matches[0]
    names = ", ".join(repr(device.name) for device in matches or found)
    if matches:
        raise MicrophoneError(f"{wanted!r} fits several microphones: choose one of {names}")
    raise MicrophoneError(f"no free microphone has {wanted!r} in its name: choose one of {names}")


def lasting_name(device: Device) -> str:
    """Its name without the card number, which can change at boot."""
    return re.sub(r" \(hw:\d+,\d+\)$", "", device.name)


class Microphone(MultichannelSource):
    """A `Source`, at whatever rate and channels the device takes. `channel` counts from 1."""

    def __init__(self, wanted: str | None = None, channel: int | None = None) -> None:
        self._portaudio = _portaudio()
        try:
            self.device = find(wanted)
        except MicrophoneError:
            rescan()
            self.device = find(wanted)
        name = f"the microphone {self.device.name!r}"
        most = min(self.device.channels, limits.CHANNELS)
        least = sound.channel_slice(name, channel, most).start + 1
        self._stream = self._open(least, most, is_named=channel is not None)
        _open_streams.add(self)
        super().__init__(name, round(self._stream.samplerate), self._stream.channels, channel)
        self._last_block: Whole = np.empty(0)
        self._changed_at = time.monotonic()

    def _open(self, least: int, most: int, is_named: bool) -> Any:
        # An I2S pair is faint and half dead, so it needs full depth, and to be kept from a downmix.
        plain = not is_named and self._has_no_format()
        counts = [n for n in ((1, 2) if plain else (2, least, most)) if least <= n <= most]
        depth = "int16" if plain else "float32"
        first_error = None
        for rate in dict.fromkeys((*_RATES_HZ, self.device.rate)):
            for channels in dict.fromkeys(counts):
                try:
                    stream = self._portaudio.InputStream(
                        rate,
                        rate // 50,
                        self.device.number,
                        channels,
                        depth,
                        _BUFFER_SECONDS,
                        dither_off=True,
                    )
                    stream.start()
                except self._portaudio.PortAudioError as error:
                    if _DEVICE_UNAVAILABLE in error.args:
                        raise MicrophoneError(
                            f"the microphone {self.device.name!r} is busy: {_BUSY_ADVICE}"
                        ) from error
                    first_error = first_error or error
                else:
                    return stream
        raise MicrophoneError(
            f"cannot open the microphone {self.device.name!r} ({first_error}): run `pocketsv"
            " doctor`"
        )

    def _has_no_format(self) -> bool:
        """True of ALSA's `file` device, which reads its bytes as whatever is asked for.

        Like `plug` it offers every count of channels, but `plug` converts no rate under 4 kHz.
        """
        if self.device.channels < _EVERY_COUNT:
            return False
        try:
            self._portaudio.check_input_settings(self.device.number, 1, "int16", samplerate=1000)
        except self._portaudio.PortAudioError:
            return False
        return True

    def _read_every_channel(self) -> Floats:
        try:
            block = self._read_block()
            if block is None:
                # After an overrun, some devices wait to be started again and report nothing.
                self._stream.abort()
                self._stream.start()
                if self._read_block() is None:
                    raise self._lost("it stopped delivering audio")
                raise OverflowedError(_OVERFLOW)
        except self._portaudio.PortAudioError as error:
            raise self._lost(str(error)) from error
        # PortAudio can go on handing out its last buffer from a device that has been unplugged.
        if not np.array_equal(block, self._last_block) or not np.ptp(block, axis=0).any():
            self._last_block, self._changed_at = block, time.monotonic()
        elif time.monotonic() > self._changed_at + 2 * _STALL_SECONDS:
            raise self._lost("its audio has frozen")
        return sound.to_floats(np.nan_to_num(block, posinf=0, neginf=0), "the microphone")

    def _read_block(self) -> "Whole | None":
        """It asks only for what has arrived, so that a dead device cannot hang it."""
        parts, missing = [], self.rate * BLOCK_MS // 1000
        deadline = time.monotonic() + _STALL_SECONDS
        while missing:
            if ready := min(self._stream.read_available, missing):
                part, overflowed = self._stream.read(ready)
                if overflowed:
                    raise OverflowedError(_OVERFLOW)
                parts.append(part)
                missing -= ready
            elif time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
            else:
                return None
        return np.concatenate(parts)

    def _lost(self, cause: str) -> MicrophoneError:
        return MicrophoneError(
            f"lost the microphone {self.device.name!r} ({cause}): plug it in again"
        )

    def close(self) -> None:
        _open_streams.discard(self)
        self._stream.close(ignore_errors=True)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
