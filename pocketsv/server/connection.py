"""One client's events, in order, on the connection's own thread."""

from contextlib import suppress

from wyoming.asr import Transcribe
from wyoming.error import Error as ErrorEvent
from wyoming.event import Event
from wyoming.ping import Pong

from pocketsv.errors import AudioError, Error, UnknownNameError, UsageError
from pocketsv.server import description
from pocketsv.server.command_stream import CommandStream
from pocketsv.server.context import Context
from pocketsv.server.pcm import Format
from pocketsv.server.protocol import Peer, ProtocolError
from pocketsv.server.stream import Stream
from pocketsv.server.upstream import UpstreamError
from pocketsv.server.wake_stream import WakeStream

# The other errors speak of the store and its people, which is for the log alone.
_TOLD_TO_CLIENTS = (AudioError, ProtocolError, UnknownNameError, UpstreamError, UsageError)
_SEE_THE_LOG = "pocketsv failed: see its log"


class Connection:
    def __init__(self, context: Context, peer: Peer) -> None:
        self._context, self._peer = context, peer
        self._request: Transcribe | list[str] = []  # or the wake-word models; none for all
        self._stream: Stream | None = None

    def run(self) -> None:
        try:
            while event := self._peer.read():
                self._handle(event)
        except OSError:
            pass  # the client is gone, or stalled
        except Error as error:
            self._fail(str(error), is_told=isinstance(error, _TOLD_TO_CLIENTS))
        except Exception as error:
            self._fail(f"failed with {error!r}", is_told=False)
        finally:
            self._end_stream()

    def _handle(self, event: Event) -> None:
        match event.type:
            case "audio-chunk":
                stream = self._stream or self._start_stream(event)
                if tuple(map(event.data.get, Format._fields)) != stream.format:
                    raise ProtocolError("the audio's format changed: send audio-start first")
                timestamp = event.data.get("timestamp")
                stream.feed(event.payload or b"", timestamp if type(timestamp) is int else None)
            case "audio-start":
                self._start_stream(event)
            case "audio-stop" if self._stream:
                self._stream.stop()
                self._end_stream()
            case "detect":
                self._end_stream()
                names = event.data.get("names") or []
                if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
                    raise ProtocolError("detect's names must be a list of texts")
                self._request = names
            case "transcribe":
                self._end_stream()
                self._request = Transcribe.from_event(event)
            case "describe":
                self._peer.write(description.describe(self._context))
            case "ping":
                self._peer.write(Pong(event.data.get("text")))

    def _start_stream(self, event: Event) -> Stream:
        self._end_stream()
        audio_format = Format.stated_in(event.data)
        if isinstance(self._request, Transcribe):
            self._stream = CommandStream(self._context, self._peer, audio_format, self._request)
        else:
            self._stream = WakeStream(self._context, self._peer, audio_format, self._request)
        return self._stream

    def _end_stream(self) -> None:
        if self._stream:
            self._stream.close()
        self._stream = None

    def _fail(self, message: str, is_told: bool) -> None:
        self._context.warn(f"{self._peer.host}: {message}")
        with suppress(OSError):
            self._peer.write(ErrorEvent(message if is_told else _SEE_THE_LOG))
            self._peer.linger()
