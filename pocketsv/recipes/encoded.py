"""What `pocket`'s password and free-speech forms share: the shipped encoder."""

from collections.abc import Sequence

from pocketsv.arrays import Flags, Int16
from pocketsv.audio.sound import Sound
from pocketsv.features import anchor, encoder, frames, logmel, speech
from pocketsv.recipes.base import Model, Recipe, Take

_METHOD = 3  # raise it when older voiceprints would score wrongly, and stored ones are rebuilt


class Encoded(Recipe[Model]):
    name = "pocket"
    frame_ms = logmel.FRAME_MS

    def identity(self) -> str:
        return f"{_METHOD}-{encoder.load().identity}"

    def shipped_models(self) -> tuple[str, ...]:
        return (encoder.FILE,)

    def front_end(self, rate: int) -> frames.FrontEnd:
        return encoder.EncoderFrontEnd(rate, encoder.load())

    def frames_of_attempt(self, sound: Sound) -> tuple[Int16, int]:
        samples, rate = sound
        lead = anchor.lead(samples, 2 * self.frame_ms * rate // 1000)  # the networks pair frames
        front_end = encoder.EncoderFrontEnd(rate, encoder.load(), lead)
        return front_end.feed(samples, last=True), 1000 * lead // rate

    def speech(self, rows: Int16) -> Flags:
        level_db_q2 = rows[:, frames.LEVEL]
        sure = speech.sure_frames(rows[:, encoder.SPEECH], level_db_q2)
        return speech.without_strays(sure, level_db_q2, self.frame_ms)

    def echoes_of(self, takes: Sequence[Take]) -> list[Int16]:
        """Each take's frames as heard from across a room."""
        from pocketsv.recipes import echoes

        return [
            self.frames_of(echoes.across_a_room(take.recording.sound(), number))[: len(take.rows)]
            for number, take in enumerate(takes)
        ]
