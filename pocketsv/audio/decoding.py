"""A file's bytes as tracks. A file is read whole, or refused with the reason."""

import re
from collections.abc import Iterator

from pocketsv.arrays import Floats
from pocketsv.audio import headers, libsndfile, pcm, sound
from pocketsv.audio.libsndfile import UndecodableError, View
from pocketsv.audio.raw_check import RawCheck
from pocketsv.audio.tracks import Tracks
from pocketsv.errors import AudioError

_UNKNOWN_FRAMES = 1 << 62  # libsndfile's count for a stream that does not state one
_MP3_BITRATE_RANGE = 64  # its highest bitrate is under this many times its lowest
_TRAILER_BYTES = 1024
_OGG_PAGE_BYTES, _OGG_SERIAL = 1 << 16, slice(14, 18)
_MP3_SLACK_FRAMES = 2304  # encoders differ on whether their own padding counts


def tracks_of(
    view: View, source: str, path: str | None = None, raw: pcm.Layout | None = None
) -> Tracks:
    """`path` is for advice, if the bytes have one. `raw` describes bytes that have no header."""
    kind = headers.kind_of(view.at(0, headers.MAGIC_BYTES))
    if raw and not kind:
        sound.check_layout(source, raw.rate, raw.channels)
        return _uncompressed(view, source, headers.Samples(raw), is_raw=True)
    require_known(view, source, path)
    try:
        if kind in headers.STREAMABLE and (samples := headers.find_samples(view, source)):
            _check_stated_length(view, source, path, samples)
            return _uncompressed(view, source, samples)
        return _compressed(view, source, path, kind)
    except UndecodableError as error:
        raise AudioError(
            f"{source} is truncated, or in an encoding that cannot be read ({error}):"
            f" if it is whole, {headers.conversion(path)}"
        ) from error


def require_known(view: View, source: str, path: str | None = None) -> None:
    """Raises unless the file is of a kind that can be read. Its first few kB are enough."""
    if not (head := view.at(0, headers.MAGIC_BYTES)):
        raise AudioError(f"{source} is empty (0 bytes): record it again")
    if (kind := headers.kind_of(head)) in headers.FOREIGN:
        raise AudioError(f"{source} is {kind}: {headers.conversion(path, kind)}")
    try:
        if not kind:
            with libsndfile.opened(view):
                pass
    except UndecodableError as error:
        raise AudioError(
            f"{source} is not audio that can be read: for raw PCM, give --rate and --format;"
            f" for anything but WAV, FLAC, Ogg, Opus or MP3, {headers.conversion(path)}"
        ) from error


def _check_stated_length(
    view: View, source: str, path: str | None, samples: headers.Samples
) -> None:
    present = view.size - samples.offset
    if not present:
        raise AudioError(f"{source} has a header and no samples: record it again")
    if samples.length is None:
        if path is not None and view.at(samples.offset - 8, 8) == b"data\0\0\0\0":
            raise AudioError(
                f"{source} has a length of 0 in its header, as a killed recorder leaves it:"
                f" {headers.conversion(path, options='-ignore_length 1 ')}"
            )
    elif samples.length > present:
        raise headers.truncated(source, f"{present} of {samples.length} bytes are there")
    elif headers.is_more_audio(view.at(samples.offset + samples.length, 1 << 16)):
        raise headers.understated(source, path)


def _uncompressed(
    view: View, source: str, samples: headers.Samples, is_raw: bool = False
) -> Tracks:
    layout, offset = samples.layout, samples.offset
    length = samples.length or view.size - offset
    if length < layout.frame_bytes:
        raise AudioError(f"{source} held no samples: check the recorder")
    sound.check_length(source, length // layout.frame_bytes, layout.rate)

    def blocks(frames: int) -> Iterator[Floats]:
        check, size = RawCheck(layout, source), frames * layout.frame_bytes
        for start in range(0, length, size):
            data = view.at(offset + start, min(size, length - start))
            if is_raw:
                check.feed(data)
            yield sound.to_floats(layout.decode(data), source)

    return Tracks(source, layout.rate, layout.channels, blocks)


def _compressed(view: View, source: str, path: str | None, kind: str | None) -> Tracks:
    with libsndfile.opened(view) as file:
        rate, channels, stated = file.samplerate, file.channels, file.frames
        is_mpeg, container = file.subtype.startswith("MPEG"), file.format
    if is_mpeg and not _mp3_states_length(view):
        # libsndfile guesses the length from the first frame's bitrate, and stops reading there.
        view, stated = view.claiming(view.size * _MP3_BITRATE_RANGE), None
    elif stated >= _UNKNOWN_FRAMES:
        if container != "FLAC":
            raise headers.truncated(source, "its end is missing")
        stated = None
    elif kind in (*headers.STREAMABLE, "SPHERE") and _states_more(view, stated, rate):
        raise headers.truncated(source, "its audio breaks off")
    rate = sound.check_layout(source, rate, channels, stated or 0)
    joined = AudioError(f"{source} is several recordings joined: {headers.conversion(path)}")
    if container == "OGG":
        if not (last_page := _last_ogg_page(view)):
            raise headers.truncated(source, "its end is missing")
        if last_page[_OGG_SERIAL] != view.at(0, 27)[_OGG_SERIAL]:
            raise joined  # libsndfile would read only the first

    def blocks(frames: int) -> Iterator[Floats]:
        count = 0
        try:
            with libsndfile.opened(view) as file:
                while len(block := file.read(frames, "float32", always_2d=True)):
                    count += len(block)
                    yield sound.to_floats(block, source)
                unread = view.size - view.tell()
        except UndecodableError as error:
            raise headers.truncated(source, "its audio breaks off") from error
        if not count or count + _MP3_SLACK_FRAMES * is_mpeg < (stated or 0):
            raise headers.truncated(source, "its audio breaks off" if count else "it has no audio")
        if container in ("MP3", "OGG", "FLAC") and unread > _TRAILER_BYTES and not _is_tagged(view):
            raise joined

    return Tracks(source, rate, channels, blocks)


def _mp3_states_length(view: View) -> bool:
    """Encoders that can seek back put it in the first frame, which follows any ID3 tag."""
    head, start = view.at(0, 10), 0
    if head.startswith(b"ID3"):
        start = 10 + sum(byte << 7 * place for place, byte in enumerate(head[:5:-1]))
    frame = view.at(start, 64)
    at = max(frame.find(b"Xing"), frame.find(b"Info"))
    return at >= 0 and any(frame[at + 8 : at + 12])


def _states_more(view: View, frames: int, rate: int) -> bool:
    """Whether the header claims more than `frames`, by a length that is not made up."""
    if count := re.search(rb"(?s)^NIST_1A.*sample_count -i (\d{1,12})", view.at(0, 1024)):
        return int(count[1]) > frames
    try:
        with libsndfile.opened(view.claiming(view.size * 256)) as file:
            return bool(frames + rate // 10 < file.frames < 128 * frames)
    except UndecodableError:
        return False


def _last_ogg_page(view: View) -> bytes | None:
    """None unless it is whole."""
    tail = view.at(max(view.size - _OGG_PAGE_BYTES, 0), _OGG_PAGE_BYTES)
    page = tail[tail.rfind(b"OggS\0") :]
    segments = page[26] if len(page) > 26 else 0
    return page if len(page) >= 27 + segments + sum(page[27 : 27 + segments]) else None


def _is_tagged(view: View) -> bool:
    """An APE tag, which may hold a picture, comes after the audio."""
    return b"APETAGEX" in view.at(max(view.size - 256, 0), 256)
