"""What `pocket`'s password and free-speech forms share: the shipped model and its frames."""

from collections.abc import Sequence

from pocketsv.arrays import Flags, Int16
from pocketsv.audio.sound import Sound
from pocketsv.features import frames, logmel, speech
from pocketsv.recipes.base import Model, Recipe, Take
from pocketsv.recipes.pocket import anchor, diagnosis, front_end, model

_METHOD = 6  # raise it when older voiceprints would score wrongly, and stored ones are rebuilt


class PocketFrames(Recipe[Model]):
    name = "pocket"
    frame_ms = logmel.FRAME_MS

    def identity(self) -> str:
        return f"{_METHOD}-{model.load().identity}"

    def shipped_models(self) -> tuple[str, ...]:
        return (model.PATH,)

    def front_end(self, rate: int) -> frames.FrontEnd:
        return front_end.FrontEnd(rate)

    def unpadded(self, sound: Sound) -> Sound:
        return Sound(sound.samples[anchor.without_padding(sound.samples)], sound.rate)

    def frames_of_attempt(self, sound: Sound) -> tuple[Int16, int]:
        kept, rate = anchor.without_padding(sound.samples), sound.rate
        samples = sound.samples[kept]
        lead = anchor.lead(samples, 2 * self.frame_ms * rate // 1000)  # the networks pair frames
        rows = front_end.FrontEnd(rate, lead).feed(samples, last=True)
        return rows, 1000 * (lead - kept.start) // rate

    def speech(self, rows: Int16) -> Flags:
        level_db_q2 = rows[:, frames.LEVEL]
        sure = speech.sure_frames(rows[:, front_end.SPEECH], level_db_q2)
        return speech.without_strays(sure, level_db_q2, self.frame_ms)

    def is_speech(self, phrases: Sequence[Int16]) -> bool:
        return diagnosis.is_speech(phrases)

    def take_in_another_voice(self, takes: Sequence[Take]) -> int | None:
        return diagnosis.take_in_another_voice(takes)

    def in_rooms(self, takes: Sequence[Take]) -> list[Int16]:
        """Each take's frames as heard from across a simulated room."""
        from pocketsv.recipes.pocket.augmentation import across_a_room

        return [
            self.frames_of(across_a_room(take.recording.sound(), number))[: len(take.rows)]
            for number, take in enumerate(takes)
        ]
