"""Wrote this folder's store, from synthetic speech. It needs a format 1 release:

git worktree add /tmp/released c50e157; cd /tmp/released; PYTHONPATH=. python THIS_FILE
"""

from pathlib import Path

from scipy.signal import resample_poly

import pocketsv
from pocketsv.shipped import examples
from tests.helpers import afresh, in_turn, samples

HERE = Path(__file__).parent
RATE = 8000  # halves the files


def narrow(sound):
    return resample_poly(sound, 1, 2).astype("float32")


store = pocketsv.Store(HERE / "store")
store.enroll("ada", [samples(path, RATE) for path in examples.TAKES[:3]], RATE)
store.enroll("bo", [narrow(afresh(examples.WRONG_PHRASE, n)) for n in range(3)], RATE)
talk = [narrow(afresh(examples.IMPOSTOR, n)[4000:-4000]) for n in range(10)]
store.enroll("cy", [in_turn(talk, 0)], RATE, free_speech=True)
store.save_device("USB")
assert store.verify("ada", samples(examples.OWNER, RATE), RATE)
assert not store.verify("ada", samples(examples.IMPOSTOR, RATE), RATE)
assert not store.identify(samples(examples.OWNER, RATE), RATE)
for _ in range(5):
    assert not store.verify("bo", samples(examples.OWNER_AGAIN, RATE), RATE)
