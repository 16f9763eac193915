"""From samples to frames, with the phrase network run on every one."""

import numpy as np

from pocketsv import fixed
from pocketsv.arrays import Floats, Int16
from pocketsv.features import frames, logmel
from pocketsv.recipes.pocket import gain, layers, model

DELAY = 4  # the phrase network answers for a pair of frames this many frames later
PHRASE_SIZE, PHRASE_LENGTH = 32, 200
PITCH_STEPS_AN_OCTAVE = 64
# Columns of a frame, after its level. The first two are log-odds, in sixteenths.
SPEECH, VOICING, PITCH = 1, 2, 3
PHRASE = slice(4, 4 + PHRASE_SIZE)
INPUTS = slice(PHRASE.stop, PHRASE.stop + gain.INPUTS)  # what both networks read
SHAPE = slice(INPUTS.start, INPUTS.start + logmel.BANDS)
_SILENCE_DB_Q1 = np.full((DELAY + 1, logmel.BANDS), logmel.SILENT_DB_Q1, np.int16)


class FrontEnd:
    def __init__(self, rate: int, lead: int = 0) -> None:
        self._bands, self._gain = logmel.band_stream(rate, lead), gain.Gain()
        self._phrase = model.load().phrase_after_a_pause.copy()
        self._unpaired = _SILENCE_DB_Q1[:0]
        self._unanswered = np.empty((0, INPUTS.stop), np.int16)

    def feed(self, samples: Floats, last: bool = False) -> Int16:
        return self.feed_bands(logmel.to_db_q1(self._bands.feed(samples)), last)

    def feed_bands(self, bands_db_q1: Int16, last: bool = False) -> Int16:
        held, width = self._unanswered.shape
        heard = held + len(self._unpaired) + len(bands_db_q1)
        after_db_q1 = _SILENCE_DB_Q1 if last else _SILENCE_DB_Q1[:0]
        bands_db_q1 = np.concatenate((self._unpaired, bands_db_q1, after_db_q1))
        paired = len(bands_db_q1) // 2 * 2
        bands_db_q1, self._unpaired = bands_db_q1[:paired], bands_db_q1[paired:].copy()
        rows = np.empty((held + paired, width), np.int16)
        rows[:held] = self._unanswered
        for first in range(0, paired, layers.FRAMES_PER_BLOCK):
            self._encode(bands_db_q1[first : first + layers.FRAMES_PER_BLOCK], rows, held + first)
        self._unanswered = rows[-DELAY:].copy()
        return rows[:-DELAY][:heard]

    def _encode(self, bands_db_q1: Int16, rows: Int16, first: int) -> None:
        stop = first + len(bands_db_q1)
        rows[first:stop, INPUTS] = inputs = self._gain.feed(bands_db_q1)
        rows[first:stop, frames.LEVEL] = self._gain.level_db_q2
        answered = rows[max(first - DELAY, 0) : max(stop - DELAY, 0)]
        head = self._phrase.feed(inputs).reshape(len(inputs), -1)[len(inputs) - len(answered) :]
        answered[:, SPEECH : PHRASE.start] = head[:, PHRASE_SIZE:]
        phrase = fixed.rescale(head[:, :PHRASE_SIZE], PHRASE_LENGTH).astype(np.float32)
        answered[:, PHRASE] = phrase.clip(layers.BOTTOM, layers.TOP, phrase)
