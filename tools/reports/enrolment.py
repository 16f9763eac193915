"""What enrolment refuses and lets through, and whether its grades order the refusal rates."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

import pocketsv
from pocketsv.audio.sound import Sound
from pocketsv.engine import strength
from pocketsv.evaluation.manifest import Row
from pocketsv.recipes import registry
from tools import conditions, corpora, edited_phrases, faults
from tools.conditions import Loader
from tools.faults import Person
from tools.reports.pages import percent, write_table

Takes = Callable[[Person], Iterable[Sound]]
_HEAD = ["Tried", *(f"`{name}`" for name in corpora.FOUR_SETS), "All", "For that cause"]


def _all(load: Loader) -> Takes:
    return lambda person: map(load, person.takes)


def _one(load: Loader) -> Takes:
    return lambda person: [*map(corpora.load, person.takes[:4]), load(person.takes[4])]


def _by_people(count: int) -> Takes:
    def takes(person: Person) -> Iterable[Sound]:
        speakers = [person] * (6 - count) + faults.strangers(person)[: count - 1]
        return [corpora.load(each.takes[number]) for number, each in enumerate(speakers)]

    return takes


@cache
def _rooms() -> list[Loader]:
    return [conditions.measured_room(path, 15) for path in corpora.rooms(reserved=False)]


def _in_a_room(person: Person, rows: list[Row]) -> Iterable[Sound]:
    return map(_rooms()[faults.people(person.set).index(person) % len(_rooms())], rows)


def _problem(takes: Iterable[Sound], earlier: pocketsv.Voiceprint | None = None) -> str:
    """Empty if they would enrol. Nothing is trained."""
    enrolment = pocketsv.Enrolment(earlier.recipe if earlier else registry.choose(None), earlier)
    try:
        for take in takes:
            enrolment.add(take)
    except pocketsv.TakeError as error:
        return error.problem
    return odd.problem if (odd := enrolment.odd_take()) else ""


def _row(name: str, problems: dict[str, list[str]], cause: str) -> list[str]:
    every = [problem for own in problems.values() for problem in own]
    shares = [np.mean(list(map(bool, own))) for own in (*problems.values(), every)]
    named = percent(float(np.mean([cause in each for each in every]))) if cause else ""
    return [name, str(len(every)), *(percent(float(share)) for share in shares), named]


def write_checks() -> None:
    table = [["Refused, %", *_HEAD]]
    enrolments: dict[str, tuple[Takes, str]] = {
        "Honest, three takes": (lambda person: map(corpora.load, person.tests[:3]), ""),
        "Honest, trimmed at an eighth of the peak": (_all(faults.trimmed), ""),
        "Honest, in a room with noise 15 dB down": (lambda p: _in_a_room(p, p.takes), ""),
        "Whispered (synthetic)": (_all(conditions.whispered), "whispered"),
        "One take whispered": (_one(conditions.whispered), "whispered"),
        "Five people": (_by_people(5), "another voice"),
        "One take by another person": (_by_people(2), "another voice"),
        "Copies of one recording": (lambda person: faults.copies(person.takes[0]), "copy"),
        "Fragments of 150 ms": (_all(faults.fragment), "too short"),
        "One take cut in half": (_one(faults.halved), "cut off"),
        "Talk 10 dB behind": (_all(faults.talk_behind()), "other talk"),
        "Talk behind one take": (_one(faults.talk_behind()), "other talk"),
    }
    for title, (takes, cause) in enrolments.items():
        problems = {
            name: [_problem(takes(person)) for person in faults.sample(name)]
            for name in corpora.FOUR_SETS
        }
        table.append(_row(title, problems, cause))
    noises = [corpora.read(str(path)) for path in corpora.noises()]
    problems = {"": [_problem(noises[at : at + 3]) for at in range(0, len(noises), 3)]}
    name, tried, _, *rest = _row("Three sounds of `noise/test`", problems, "speech")
    table.append([name, tried, *[""] * len(corpora.FOUR_SETS), *rest])
    write_table("enrolment.md", "checks", table)


def write_added() -> None:
    added: dict[str, tuple[Takes, str]] = {
        "Three added: the owner": (lambda person: map(corpora.load, person.tests[:3]), ""),
        "Three added: the owner, from another room": (
            lambda person: map(corpora.load, person.moved[:3]),
            "",
        ),
        "Three added: another person of the same sex": (
            lambda person: map(corpora.load, faults.strangers(person)[0].tests[:3]),
            "another voice",
        ),
        "Three added: other words": (
            lambda p: map(corpora.load, faults.other_words(p)),
            "another phrase",
        ),
    }
    honest = {
        name: ["" if faults.voiceprint(person) else "refused" for person in faults.sample(name)]
        for name in corpora.FOUR_SETS
    }
    table = [["Refused, %", *_HEAD], _row("The set's own five takes", honest, "")]
    for title, (takes, cause) in added.items():
        problems = {
            name: [
                _problem(takes(person), made)
                for person in faults.sample(name)
                if (made := faults.voiceprint(person))
            ]
            for name in corpora.FOUR_SETS
        }
        table.append(_row(title, problems, cause))
    write_table("enrolment.md", "added", table)


def write_grades() -> None:
    """No set has a long phrase that is said calmly, so three digits are also joined."""
    refused: dict[str, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))

    def count(title: str, made: pocketsv.Voiceprint, tests: Iterable[Sound]) -> None:
        outcomes = [not pocketsv.verify(made, test) for test in tests]
        for each in (title, "All"):
            refused[each][strength.of(made).grade] += outcomes

    for name in corpora.FOUR_SETS:
        for person in faults.enrolling(name):
            if made := faults.voiceprint(person):
                count(f"`{name}`", made, map(corpora.load, person.tests))
    rows, load = edited_phrases.words_joined(conditions.clean(corpora.passwords("digits")), 3, 2)
    for key in dict.fromkeys((row.speaker, row.phrase) for row in rows if row.enrols):
        own = [row for row in rows if (row.speaker, row.phrase) == key]
        if not _problem(takes := [load(row) for row in own if row.enrols]):
            tests = (load(row) for row in own if not row.enrols)
            count("Three digits joined", pocketsv.enroll(takes), tests)
    refused["All"] = refused.pop("All")
    table = [["Owners refused, % (of tries)", *map(str.capitalize, strength.GRADES)]]
    for title, by_grade in refused.items():
        cells = (by_grade[grade] for grade in strength.GRADES)
        table.append(
            [title, *(f"{percent(sum(c) / len(c))} ({len(c)})" if c else "" for c in cells)]
        )
    write_table("enrolment.md", "grades", table)
