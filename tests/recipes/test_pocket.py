"""The default recipe on real recordings: what must and must not change its decisions."""

import numpy as np
import pytest

import pocketsv
from pocketsv.engine import analysis, scoring
from pocketsv.recipes.pocket.password import Pocket
from tests.helpers import RATE
from tools import conditions
from tools.calibration import gathering
from tools.corpora import SETS
from tools.reports import door, pocket, robustness

pytestmark = pytest.mark.usefixtures("corpora")


def test_ordinary_takes_enrol(corpora):
    enrolled, tried = np.transpose(
        [
            (len(pocket.enrolled(name)), len(gathering.takes_of(corpora.passwords(name))))
            for name in corpora.FOUR_SETS
        ]
    )
    assert enrolled.sum() >= 0.97 * tried.sum()
    assert (enrolled >= 0.95 * tried).all()


@pytest.mark.parametrize("change", robustness.HARMLESS)
def test_harmless_changes_leave_decisions_alone(change):
    tried = [pair for name in SETS for pair in robustness.owners(name, 1)]
    strangers = [(made, sound) for (made, _), (_, sound) in zip(tried, tried[6:], strict=False)]
    changed = [
        pocketsv.verify(made, sound).accepted
        != pocketsv.verify(made, robustness.HARMLESS[change](sound)).accepted
        for made, sound in tried + strangers
    ]
    assert np.mean(changed) < 0.02


def test_trimming_the_takes_or_the_tests_changes_few_decisions():
    """Without a pause before the first frame, the takes' share is 0.4."""
    trim = robustness.TRIMS["at a fiftieth of the peak"]
    assert max(robustness.changed_by_trimming("arabic", trim)) < 0.1


def test_half_a_sentence_is_refused_and_a_clipped_one_often_passes():
    sentences = [
        (made, sound)
        for made, sound in robustness.owners("english")
        if pocketsv.verify(made, sound)
    ]
    for name, cut in robustness.CUTS.items():
        passing = np.mean(
            [pocketsv.verify(made, cut(made, sound)).accepted for made, sound in sentences]
        )
        assert passing <= 0.01 if "half" in name else passing > 0.4, name


@pytest.mark.parametrize(("name", "least"), [("english", 0.95), ("arabic", 0.6)])
def test_replays_are_caught_and_new_takes_are_not(name, least):
    in_a_room, at_speed, _, false_alarms = door.replays(name)
    assert in_a_room >= least
    assert at_speed >= 0.9
    assert false_alarms <= 0.01


def test_the_promise_holds_for_a_household():
    assert door.households("english", 5)[1] <= 0.02


def test_free_speech_has_at_most_half_the_errors_of_zamalloa(corpora):
    reports = [
        pocketsv.evaluate(corpora.ROOT / "free-speech/manifest.csv", name)
        for name in ("pocket", "zamalloa")
    ]
    ours, papers = (report.conditions["clean"].figures["open_set_eer"].value for report in reports)
    assert ours <= papers / 2
    assert papers < 0.35


def test_other_talk_around_the_phrase_does_not_help_a_stranger(corpora):
    recipe = Pocket()
    owners = {
        row: made for row, made in pocket.enrolled("arabic").items() if row.phrase == "record"
    }
    rows = [row for row in conditions.clean(corpora.passwords("arabic")) if not row.enrols]
    let_in = []
    for row in (row for row in rows if row.phrase == "record" and corpora.take_number(row) <= 2):
        others = [r for r in rows if r.speaker == row.speaker and r.phrase != row.phrase][::3]
        talk = np.concatenate([corpora.load(r).samples for r in (*others[:4], row, *others[4:])])
        strangers = [made for owner, made in owners.items() if owner.speaker != row.speaker]
        matches = scoring.matches(strangers, analysis.analyse(recipe, pocketsv.Sound(talk, RATE)))
        let_in += [match.score_q8 >= recipe.threshold_q8(0.02) for match in matches]
    assert np.mean(let_in) <= 0.025


def test_long_phrases_with_pauses_are_found_and_other_words_in_that_voice_are_refused(corpora):
    """Six words in a row, against the same words with the last four in another order."""
    said = {}
    for row in conditions.clean(corpora.passwords("arabic")):
        key = row.speaker, row.enrols, corpora.take_number(row)
        said.setdefault(key, []).append(corpora.load(row).samples[1600:-1600])
    owners, wrong = [], []
    for speaker in sorted({speaker for speaker, _, _ in said}):
        made = pocketsv.enroll([np.concatenate(said[speaker, True, n]) for n in range(1, 6)], RATE)
        for words in (said[speaker, False, n] for n in (1, 2, 3)):
            for found, order in ((owners, words), (wrong, words[:2] + words[:1:-1])):
                found.append(pocketsv.verify(made, np.concatenate(order), RATE).reason)
    assert owners.count("wrong_phrase") <= 0.1 * len(owners)
    assert owners.count("accepted") >= 0.35 * len(owners)  # any one of six words may fit poorly
    assert wrong.count("accepted") <= 0.02 * len(wrong)
