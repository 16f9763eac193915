"""The thresholds of a challenge's answer, and what they give on real voices."""

from pocketsv.recipes import registry
from pocketsv.recipes.pocket import model, words
from tools import answers


def test_the_thresholds_hold_only_for_the_back_end_that_they_were_measured_with(monkeypatch):
    recipe, back_end = registry.choose("pocket"), model.load().back_ends["pocket"]
    measured = words.threshold_q8(recipe, 0.02) < recipe.threshold_q8(0.02)
    assert measured, "run `python -m tools.calibration.words pocket`"
    monkeypatch.setattr(back_end, "thresholds_q8", [each + 1 for each in back_end.thresholds_q8])
    assert words.threshold_q8(recipe, 0.02) == recipe.threshold_q8(0.02)


def test_the_promise_holds_in_the_worst_room_and_owners_get_in(corpora, monkeypatch, tmp_path):
    monkeypatch.setattr(corpora, "WORK", tmp_path)
    (group,) = answers.groups("pocket", ["digits"], [answers.KITCHEN])
    threshold_q8 = words.threshold_q8(registry.choose("pocket"), 0.02)
    share = {
        kind: sum(words.score_q8(terms) >= threshold_q8 for terms in trials if terms) / len(trials)
        for kind, trials in group.trials.items()
    }
    assert share[answers.STRANGER] <= 0.02
    assert share[answers.OWNER] >= 0.9
