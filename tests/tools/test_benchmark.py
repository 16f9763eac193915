import pytest

from tools.benchmarks.ratios import Ratio, fallen
from tools.reports.pages import DOCS

FASTER = Ratio("Warm `verify` of 2 s, against CAM++", 0.001, 20, "times faster")
COST = Ratio("`pocketsv list`", 0.03, 0.3, "times the import", "", less_is_better=True)
PAGE = "\n".join(f"| {' | '.join(ratio.cells())} |" for ratio in (FASTER, COST))


@pytest.mark.parametrize(
    ("ratio", "value", "has_fallen"),
    [
        (FASTER, 18, False),
        (FASTER, 90, False),
        (FASTER, 12, True),
        (COST, 0.1, False),
        (COST, 0.5, True),
    ],
)
def test_only_a_ratio_well_below_the_recorded_one_has_fallen(ratio, value, has_fallen):
    assert len(fallen([ratio._replace(value=value)], PAGE)) == has_fallen


def test_the_real_page_is_read():
    assert fallen([FASTER._replace(value=1)], (DOCS / "speed.md").read_text())
