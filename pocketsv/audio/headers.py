"""What a file's first bytes say: its kind, and for uncompressed audio, where its samples lie."""

import io
import os
import re
import shlex
import struct
import sys
from typing import NamedTuple

from pocketsv.audio import libsndfile, pcm, sound
from pocketsv.audio.libsndfile import UndecodableError, View
from pocketsv.errors import AudioError

MAGIC_BYTES = 40
_KINDS = {
    "WAV": rb"(RIFF|RIFX|RF64)....WAVE|riff\x2e\x91\xcf\x11",
    "AIFF": rb"FORM....AIF[FC]",
    "AU": rb"\.snd\0\0|dns\...\0\0",
    "CAF": rb"caff\0\x01",
    "SPHERE": rb"NIST_1A",
    "FLAC": rb"fLaC",
    "Ogg FLAC": rb"OggS.{24}\x7fFLAC",
    "Speex": rb"OggS.{24}Speex",
    "Ogg": rb"OggS\0",
    "MP3": rb"ID3[\x02-\x04]\0",
    "m4a (MP4)": rb"....ftyp",
    "WebM": rb"\x1a\x45\xdf\xa3",
    "AMR": rb"#!AMR",
    "WMA": rb"\x30\x26\xb2\x75\x8e\x66",
    "WavPack": rb"wvpk",
}
FOREIGN = ("Ogg FLAC", "Speex", "m4a (MP4)", "WebM", "AMR", "WMA", "WavPack")
STREAMABLE = ("WAV", "AIFF", "AU")
_MADE_UP_BYTES = 0x7E000000  # writers that cannot seek back claim 0, or about 2 or 4 GiB
_ENDLESS_BYTES = 1 << 33
_WIDTHS = {f.subtype: f.width for f in pcm.FORMATS.values()} | {"PCM_24": 3}


class Samples(NamedTuple):
    layout: pcm.Layout
    offset: int = 0
    length: int | None = None  # in bytes; None when the writer did not know it


def kind_of(head: bytes | bytearray) -> str | None:
    """None also for an MP3 without tags, whose first bytes raw PCM can have too."""
    return next((kind for kind, magic in _KINDS.items() if re.match(magic, head, re.DOTALL)), None)


def find_samples(view: View, source: str) -> Samples | None:
    """None for compressed audio. Raises UndecodableError until `view` holds the whole header."""
    with libsndfile.opened(view) as file:
        offset, container, subtype = view.tell(), file.format, file.subtype
        rate, channels = sound.check_layout(source, file.samplerate, file.channels), file.channels
        usual_endian = "BIG" if container in ("AIFF", "AU") else "LITTLE"
        endian = usual_endian if file.endian == "FILE" else file.endian
    if offset > view.size:
        raise UndecodableError("its header breaks off")
    if not (width := _WIDTHS.get(subtype)):
        return None
    header = view.at(0, offset)
    if container == "W64":  # libsndfile ignores its stated length
        length = int.from_bytes(header[-8:], "little") - 24
    else:
        # libsndfile shortens a stated length to fit the file, so it is shown an endless header.
        with libsndfile.opened(View(io.BytesIO(header), length=_ENDLESS_BYTES)) as file:
            length = file.frames * channels * _WIDTHS[file.subtype]
    if container == "WAV" and _is_24_bits_in_4_bytes(header, channels, endian):
        subtype, width = "PCM_24", 4
        length += -length % (4 * channels)
    wanted = pcm.Format(subtype, width, endian if width > 1 else "LITTLE")
    name = next(name for name, known in pcm.FORMATS.items() if known == wanted)
    return Samples(
        pcm.Layout(rate, channels, name), offset, length if 0 < length < _MADE_UP_BYTES else None
    )


def _is_24_bits_in_4_bytes(header: bytes, channels: int, endian: str) -> bool:
    """As arecord writes S24_LE. libsndfile guesses at such samples, and always wrongly."""
    at = header.find(b"fmt ") + 20
    return header[at : at + 4] == struct.pack(">HH" if endian == "BIG" else "<HH", 4 * channels, 24)


def is_more_audio(after: bytes) -> bool:
    """Whether what follows the stated samples is anything but metadata or padding."""
    after = after.lstrip(b"\0")
    is_metadata = re.match(rb"ID3|TAG|APET|[\w ]{4}(...\0|\0)|.{12}\x4f\x8e\xdb\x8a", after, re.S)
    return len(after) > 16 and (kind_of(after) in STREAMABLE or not is_metadata)


def conversion(path: str | None, kind: str | None = None, options: str = "") -> str:
    """The advice to convert a file, or for no `path`, a stream."""
    if path is not None:
        # ffmpeg takes a leading - for an option, and what comes before a colon for a protocol.
        plain = os.path.abspath(path) if path.startswith("-") or ":" in path else path
        name = "converted.wav" if os.path.basename(path) != "converted.wav" else "converted-2.wav"
        return f"convert it with: ffmpeg {options}-i {_quoted(plain)} {name}"
    if kind == "m4a (MP4)":  # its index may come last, so ffmpeg must be able to seek
        return "pipe it through: ffmpeg -read_ahead_limit -1 -i cache:pipe:0 -f wav -"
    return f"pipe it through: ffmpeg {options}-i - -f wav -"


def _quoted(path: str) -> str:
    if sys.platform != "win32":
        return shlex.quote(path)
    # Double quotes suit both of Windows's shells, unless PowerShell would expand what they hold.
    return "'" + path.replace("'", "''") + "'" if re.search("[$`]", path) else f'"{path}"'


def understated(source: str, path: str | None) -> AudioError:
    return AudioError(
        f"{source} holds more audio than its header states:"
        f" {conversion(path, options='-ignore_length 1 ')}"
    )


def truncated(source: str, detail: str) -> AudioError:
    return AudioError(f"{source} is truncated or damaged ({detail}): copy or record it again")
