"""The most input that is taken on any machine. A board's profile may allow less."""

RATES_HZ = range(8000, 192001)
CHANNELS = 16
RECORDING_SECONDS = 120
PIPED_BYTES = 64 << 20  # of a stream that must be held whole
RAW_FORMAT = "S16_LE"  # of raw PCM, unless told otherwise
PHRASE_SECONDS = 8
LEAST_TAKES = 3
GUIDED_TAKES = 5
KEPT_TAKES = 10  # adding more retires the oldest
TAKES = 50
WORDS = range(6, 13)  # in a vocabulary
WORD_TAKES = range(3, 6)  # of each word
WORD_SECONDS = 1.5
PROMPT_WORDS = 4
LEAST_PROMPTED_WORDS = 5  # that can be told apart: four have only 24 orders
CHALLENGE_SECONDS = 20
FREE_SPEECH_SECONDS = range(10, 301)
NAME_CHARACTERS = 100
LATEST_TIME = 253_402_000_000  # seconds since 1970, near the end of the year 9999
IMPORT_BYTES = 256 << 20
DEFAULT_FALSE_ACCEPT = 0.02
LEAST_FALSE_ACCEPT, MOST_FALSE_ACCEPT = 0.001, 0.05
WAIT_SECONDS = 10  # for someone to speak, unless told otherwise
