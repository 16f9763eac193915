from datetime import datetime, timedelta

import pytest

import pocketsv
from pocketsv.engine import household
from pocketsv.guards import clocks
from pocketsv.shipped import examples
from tests.helpers import RATE, afresh, in_turn, samples

TOMORROW = datetime.now().replace(microsecond=0) + timedelta(days=1)


def set_clock(monkeypatch, when):
    monkeypatch.setattr(clocks, "trusted_time", lambda: when and when.timestamp())


@pytest.mark.parametrize("company", [False, True])
def test_a_suspended_person_is_refused_by_every_way_in_until_resumed(store, company):
    if company:
        store.enroll("bo", [afresh(examples.WRONG_PHRASE, n) for n in range(3)], RATE)
    store.suspend("ada")
    for _ in range(3):
        (event,) = pocketsv.Listener(store, RATE).feed(in_turn([samples(examples.OWNER)]))
        refusals = [store.verify("ada", examples.OWNER), store.identify(examples.OWNER)]
        for decision in (event.decision, *refusals):
            assert (decision.reason, decision.score, decision.name) == ("suspended", -999, None)
    assert [attempt.reason for attempt in store.history("ada")] == ["suspended"]
    store.unlock()
    store.enroll("ada", examples.TAKES[:4], replace=True)
    assert store.verify("ada", examples.OWNER).reason == "suspended"
    store.resume("ada")
    assert store.verify("ada", examples.OWNER)


def test_a_guest_gets_in_only_before_their_time_by_a_clock_that_is_right(store, monkeypatch):
    store.suspend("ada", from_time=TOMORROW)
    set_clock(monkeypatch, None)
    assert store.verify("ada", examples.OWNER).reason == "suspended"
    assert "until the clock is known to be right" in store.list()[0].standing()
    set_clock(monkeypatch, TOMORROW - timedelta(seconds=1))
    assert store.verify("ada", examples.OWNER)
    set_clock(monkeypatch, TOMORROW)
    assert store.verify("ada", examples.OWNER_AGAIN).reason == "suspended"


@pytest.mark.parametrize(
    ("paths", "synchronised", "trusted"),
    [
        ({"/sys/class/rtc/rtc0"}, False, True),
        ({"/sys/class/rtc/rtc0", "/proc/device-tree"}, False, False),
        ({"/proc/device-tree"}, False, False),
        ({"/proc/device-tree"}, True, True),
    ],
)
def test_a_boards_clock_is_believed_only_once_synchronised(
    monkeypatch, paths, synchronised, trusted
):
    with monkeypatch.context() as patch:
        patch.setattr(clocks.sys, "platform", "linux")
        patch.setattr(clocks.os.path, "exists", paths.__contains__)
        patch.setattr(clocks, "_is_synchronised", lambda: synchronised)
        now = clocks.trusted_time()
    assert (now is not None) == trusted


def test_a_later_time_does_not_lift_a_suspension(store):
    store.suspend("ada")
    with pytest.raises(pocketsv.UsageError, match="resume"):
        store.suspend("ada", from_time=TOMORROW)


def test_suspension_travels_with_exports_and_no_import_lifts_it(store, tmp_path):
    store.export(tmp_path / "trusted")
    store.suspend("ada", from_time=TOMORROW)
    store.export(tmp_path / "guest")
    other = pocketsv.Store(tmp_path / "other")
    other.import_(tmp_path / "guest")
    assert other.list()[0].suspended_from == TOMORROW.timestamp()
    store.suspend("ada")
    for name in ("trusted", "guest"):
        store.import_(tmp_path / name, replace=True)
        assert store.verify("ada", examples.OWNER).reason == "suspended"


def test_someone_suspended_in_mid_attempt_is_not_accepted(store, monkeypatch):
    identify = household.identify
    monkeypatch.setattr(
        household, "identify", lambda *given: (store.suspend("ada"), identify(*given))[1]
    )
    assert store.verify("ada", examples.OWNER).reason == "suspended"
