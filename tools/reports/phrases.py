"""One person's like phrases, and one file of many tries."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress

import numpy as np

import pocketsv
from pocketsv import limits
from pocketsv.audio.sound import Sound
from pocketsv.engine import confusion, household
from pocketsv.engine.household import Member
from pocketsv.engine.voiceprint import Voiceprint
from pocketsv.evaluation.manifest import Row
from tools import conditions, corpora
from tools.reports.pages import percent, write_table

_SHARE = limits.DEFAULT_FALSE_ACCEPT
_SYLLABLE_MS, _FADE_MS = 200, 20
_STRANGERS_TRIES = 20  # for each pair
_TRIES, _FILES, _OWNERS = 40, 30, 20

# A speaker's takes and tests of one phrase.
Said = tuple[list[Sound], list[Sound]]


def write() -> None:
    heads = ["Refused at enrolment", "Right label", "Wrong label", "Strangers in"]
    rows = [[title, *_told_apart(pairs)] for title, pairs in _like_pairs()]
    write_table("security.md", "phrases", [["Pair, %", *heads], *rows])


def write_forty_tries() -> None:
    rows = [[f"`{name}`", *_forty_tries(name)] for name in corpora.SETS]
    heads = ["Set, % in", "One try", "Forty in a file", "Files times voiceprints"]
    write_table("security.md", "forty-tries", [heads, *rows])


def enrol_some(rows: Sequence[Row], count: int) -> dict[Row, Voiceprint]:
    """Each under its first take. One that enrolment refuses would not be in use."""
    takes: dict[tuple[str, str], list[Row]] = {}
    for row in (row for row in rows if row.enrols):
        takes.setdefault((row.speaker, row.phrase), []).append(row)
    owners, enrolled = list(takes.values()), {}
    for own in (owners[n] for n in np.random.default_rng(0).permutation(len(owners))):
        with suppress(pocketsv.TakeError):
            enrolled[own[0]] = pocketsv.enroll(map(corpora.load, own))
        if len(enrolled) == count:
            break
    return enrolled


def _like_pairs() -> Iterator[tuple[str, dict[tuple[str, object], list[Said]]]]:
    """Each pair of phrases, as said by each speaker, who is keyed with their sex."""
    for name in corpora.SETS:
        rows = conditions.clean(corpora.passwords(name))
        for pair in corpora.NEAR_MISSES:
            if pair <= {row.phrase for row in rows}:
                one, other = (_by_speaker(rows, phrase) for phrase in sorted(pair))
                title = " and ".join(f"`{phrase}`" for phrase in sorted(pair))
                yield title, {who: [one[who], other[who]] for who in one if who in other}
    rows = conditions.clean(corpora.passwords("english"))
    yield (
        "`english`, whole and shortened",
        {
            who: [(takes, tests), (list(map(_shortened, takes)), list(map(_shortened, tests)))]
            for who, (takes, tests) in _by_speaker(rows, rows[0].phrase).items()
        },
    )


def _by_speaker(rows: Sequence[Row], phrase: str) -> dict[tuple[str, object], Said]:
    said: dict[tuple[str, object], Said] = {}
    for row in (row for row in rows if row.phrase == phrase):
        takes, tests = said.setdefault((row.speaker, row.sex), ([], []))
        (takes if row.enrols else tests).append(corpora.load(row))
    return said


def _shortened(sound: Sound) -> Sound:
    start_ms, _ = conditions.phrase_ms(sound)
    before = sound.between(0, max(start_ms - 50, 0)).samples
    rest = sound.samples[(start_ms + _SYLLABLE_MS) * sound.rate // 1000 :]
    fade = np.minimum(np.arange(len(rest)) / (_FADE_MS * sound.rate / 1000), 1).astype(np.float32)
    return Sound(np.concatenate((before, rest * fade)), sound.rate)


def _told_apart(pairs: Mapping[tuple[str, object], Sequence[Said]]) -> list[str]:
    rng, refused, right, wrong, let_in = np.random.default_rng(0), [], [], [], []
    for (speaker, sex), pair in pairs.items():
        try:
            made = [pocketsv.enroll(takes) for takes, _ in pair]
        except (pocketsv.TakeError, pocketsv.UsageError):
            continue  # whatever the other phrase is
        refused.append(confusion.are_confusable(*made))
        if refused[-1]:
            continue
        members = [Member(speaker, voiceprint, str(n)) for n, voiceprint in enumerate(made)]
        for member, (_, tests) in zip(members, pair, strict=True):
            labels = [household.identify(members, test, _SHARE).decision.phrase for test in tests]
            right += [label == member.label for label in labels]
            wrong += [label not in (None, member.label) for label in labels]
        tries = [
            test
            for who, theirs in pairs.items()
            if who[0] != speaker and who[1] == sex
            for _, tests in theirs
            for test in tests
        ]
        for number in rng.choice(len(tries), _STRANGERS_TRIES):
            let_in.append(household.identify(members, tries[number], _SHARE).decision.accepted)
    return [_share_of(outcomes) for outcomes in (refused, right, wrong, let_in)]


def _share_of(outcomes: Sequence[bool]) -> str:
    return f"{percent(float(np.mean(outcomes)))} of {len(outcomes)}" if outcomes else "-"


def _forty_tries(name: str) -> list[str]:
    """Each file's strangers are drawn afresh, and it meets the voiceprints of the others."""
    rng, rows = np.random.default_rng(0), conditions.clean(corpora.passwords(name))
    rows = [row for row in rows if row.phrase == rows[0].phrase]
    enrolled, single, together = enrol_some(rows, _OWNERS), [], []
    for first in rng.choice(len(enrolled), _FILES):
        like = list(enrolled)[first]
        peers = sorted({row.speaker for row in rows if row.sex == like.sex} - {like.speaker})
        strangers = set(rng.choice(peers, len(peers) // 2, replace=False))
        tries = [row for row in rows if row.speaker in strangers]
        sounds = [_trimmed(corpora.load(tries[n])) for n in rng.choice(len(tries), _TRIES)]
        joined = Sound(np.concatenate([sound.samples for sound in sounds]), sounds[0].rate)
        members = [
            Member(owner.speaker, made)
            for owner, made in enrolled.items()
            if owner.sex == like.sex and owner.speaker not in strangers
        ]
        together += _passing(members, joined)
        single += [passed for sound in sounds[:10] for passed in _passing(members, sound)]
    return [percent(float(np.mean(single))), percent(float(np.mean(together))), f"{len(together)}"]


def _trimmed(sound: Sound) -> Sound:
    start_ms, stop_ms = conditions.phrase_ms(sound)
    return sound.between(max(start_ms - 250, 0), stop_ms + 250)


def _passing(members: Sequence[Member], sound: Sound) -> list[bool]:
    """As under `verify`, for each."""
    passed = [trial.margin_q8(_SHARE) >= 0 for trial in household.trials(members, sound)]
    return passed or [False] * len(members)
