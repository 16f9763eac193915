"""The speech-to-text proxy: one command, passed on unless a stranger said it."""

from dataclasses import replace

from wyoming.asr import Transcribe, Transcript

from pocketsv.audio import files
from pocketsv.errors import UsageError
from pocketsv.server import command_filter, limits
from pocketsv.server.context import Context
from pocketsv.server.pcm import Format
from pocketsv.server.protocol import Peer, ProtocolError
from pocketsv.server.stream import Stream
from pocketsv.server.upstream import Transcription

_STORE_PATIENCE_SECONDS = 0.02
_LONGEST_TAKE_MS = 12_000
_NO_TAG = str.maketrans("[]", "()")


class CommandStream(Stream):
    """The audio is held until its end, so that the upstream never hears a stranger.

    An upstream that finds the end by itself is the exception: it must hear the audio as it comes.
    """

    is_command = True

    def __init__(
        self, context: Context, peer: Peer, audio_format: Format, request: Transcribe
    ) -> None:
        if context.upstream is None:
            raise UsageError("this server has no speech-to-text: start it with --asr")
        super().__init__(context, peer, audio_format)
        self._upstream, self._request = context.upstream, request
        context.enrolled.get()  # so that it is fresh by the command's end
        program = self._upstream.program.last
        self._ends_by_itself = program is not None and not program.requires_external_vad
        self._live: Transcription | None = None
        self._audio = bytearray()
        self._most_bytes = min(
            audio_format.bytes_in(1000 * limits.COMMAND_SECONDS), limits.COMMAND_BYTES
        )
        self._is_take = self._is_answered = False

    def feed(self, audio: bytes, timestamp: int | None) -> None:
        if self._is_answered:
            return
        if len(self._audio) + len(audio) > self._most_bytes:
            raise ProtocolError(
                f"a command has at most {limits.COMMAND_SECONDS} s and"
                f" {limits.COMMAND_BYTES >> 20} MiB of audio"
            )
        self._audio += audio
        self._blocks.feed(audio)
        self._is_take |= self._context.tap.is_on
        while (block := self._blocks.next()) is not None:
            self._is_take |= self._is_diverted(block)
        if self._is_take:
            if self._ends_by_itself and self._blocks.heard_ms >= _LONGEST_TAKE_MS:
                self.stop()
        elif self._ends_by_itself:
            self._live = self._live or self._upstream.begin(self._request, self.format)
            if transcript := self._live.feed(audio):
                self._answer(self._filtered(transcript))

    def stop(self) -> None:
        if not self._is_answered:
            is_take = self._is_diverted(self._blocks.rest()) or self._is_take
            self._answer(Transcript("") if is_take else self._filtered(None))

    def close(self) -> None:
        super().close()
        if self._live:
            self._live.close()

    def _answer(self, transcript: Transcript) -> None:
        self._is_answered = True
        self.close()
        self._peer.write(transcript)

    def _filtered(self, transcript: Transcript | None) -> Transcript:
        """`transcript` is of all the audio, if the upstream has made it already."""
        context = self._context
        command = command_filter.find(
            context.enrolled.get(_STORE_PATIENCE_SECONDS),
            files.load(self.format.decode(self._audio), self.format.rate),
            context.false_accept,
        )
        if command is None and not context.pass_strangers:
            self._announce("stranger")
            return Transcript("")
        audio = bytes(self._audio)
        if command:
            audio = audio[slice(*map(self.format.bytes_in, command.span_ms))]
        if self._live and len(audio) == len(self._audio):
            transcript = transcript or self._live.finish()
        else:
            transcript = self._upstream.transcribe(self._request, self.format, audio)
        speaker = command.speaker if command else None
        self._announce("command", speaker=speaker)
        return (
            replace(transcript, text=tagged(transcript.text, speaker))
            if context.tag
            else transcript
        )


def tagged(text: str, speaker: str | None) -> str:
    """Only the tag has square brackets, so no words and no name can pass for another's tag."""
    text = text.strip().translate(_NO_TAG)
    return f"[{speaker.translate(_NO_TAG)}] {text}" if speaker and text else text
