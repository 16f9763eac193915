"""Whether a refusal names its real cause."""

from collections import Counter
from collections.abc import Callable

import pocketsv
from pocketsv import Reason
from pocketsv.audio.sound import Sound
from tools import conditions, corpora, faults
from tools.conditions import Loader
from tools.faults import Person
from tools.reports.pages import percent, write_table


def write() -> None:
    """A spoilt attempt counts only if it would have been accepted unspoilt."""
    talk = corpora.talk()
    spoilt: dict[str, tuple[Loader, Reason]] = {
        "Talk 10 dB behind": (faults.talk_behind(), Reason.TALK_BEHIND),
        "Clipped by 20 dB": (faults.clipped, Reason.CLIPPED),
        "Cut at 4 kHz": (conditions.phone_band(), Reason.OTHER_BANDWIDTH),
        "Half of the phrase": (faults.halved, Reason.CUT_OFF),
    }
    others: dict[str, tuple[Callable[[Person, int], Sound], Reason]] = {
        "A stranger": (
            lambda p, _: corpora.load(faults.strangers(p)[0].tests[0]),
            Reason.WRONG_VOICE,
        ),
        "A stranger, trimmed": (
            lambda person, _: faults.trimmed(faults.strangers(person)[0].tests[0]),
            Reason.WRONG_VOICE,
        ),
        "Other words": (lambda p, _: corpora.load(faults.other_words(p)[0]), Reason.WRONG_PHRASE),
        "Free speech": (
            lambda _, number: Sound(talk[number % len(talk)], 16000).between(0, 3000),
            Reason.WRONG_PHRASE,
        ),
    }
    given: dict[str, Counter[Reason]] = {title: Counter() for title in (*spoilt, *others)}
    everyone = [person for name in corpora.FOUR_SETS for person in faults.sample(name)]
    for number, person in enumerate(everyone):
        if (made := faults.voiceprint(person)) is None:
            continue
        if pocketsv.verify(made, corpora.load(test := person.tests[0])):
            for title, (load, _) in spoilt.items():
                given[title][pocketsv.verify(made, load(test)).reason] += 1
        for title, (sound, _) in others.items():
            given[title][pocketsv.verify(made, sound(person, number)).reason] += 1

    table = [["Attempt", "Refusals", "Right reason", "Given, %", "Next most often, %"]]
    for title, (_, right) in (*spoilt.items(), *others.items()):
        del (counts := given[title])[Reason.ACCEPTED]
        total = counts.total()
        share = percent(counts.pop(right, 0) / total)
        wrong = [f"`{each}` {percent(count / total)}" for each, count in counts.most_common(2)]
        table.append([title, str(total), f"`{right}`", share, ", ".join(wrong)])
    write_table("enrolment.md", "reasons", table)
