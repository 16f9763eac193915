"""Pictures, as PNG bytes. They need the `plot` extra."""

import io
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from pocketsv.audio.sound import Sound
from pocketsv.errors import UsageError
from pocketsv.evaluation.rates import Tradeoff
from pocketsv.features import logmel

_TICKS = (0.1, 0.5, 1, 2, 5, 10, 20, 40, 60)
_deviate = np.vectorize(NormalDist().inv_cdf)


def new_figure(width: float = 6, height: float = 5.5) -> Any:
    try:
        from matplotlib.figure import Figure
    except ImportError as error:
        raise UsageError(
            'plots need matplotlib: in the clone, run pip install ".[plot]"'
        ) from error
    return Figure((width, height), layout="constrained")


def to_png(figure: Any) -> bytes:
    data = io.BytesIO()
    figure.savefig(data, format="png", dpi=90)
    return data.getvalue()


def draw_det(axes: Any, curves: Mapping[str, Tradeoff], title: str) -> None:
    """Detection error trade-off: both axes in normal deviates."""
    for label, tradeoff in curves.items():
        missed, accepted = (_deviate(share.clip(1e-5, 1 - 1e-5)) for share in tradeoff.curve())
        axes.plot(accepted, missed, label=_plain(label))
    ticks = _deviate(np.array(_TICKS) / 100)
    axes.set(xlim=ticks[[0, -1]], ylim=ticks[[0, -1]], title=_plain(title), aspect="equal")
    axes.set(xlabel="False accepts (%)", ylabel="Owners refused (%)")
    axes.set_xticks(ticks, map(str, _TICKS))
    axes.set_yticks(ticks, map(str, _TICKS))
    axes.grid(alpha=0.3)
    if curves:
        axes.legend(fontsize="small")


def det(curves: Mapping[str, Tradeoff], title: str) -> bytes:
    figure = new_figure()
    draw_det(figure.subplots(), curves, title)
    return to_png(figure)


def alignments(panels: Sequence[tuple[str, Sound, Sequence[float]]]) -> bytes:
    """For each title, sound and state edges in seconds: a spectrogram with the states on it."""
    figure = new_figure(10, 2.8 * len(panels))
    for axes, (title, sound, edges) in zip(
        figure.subplots(len(panels), squeeze=False)[:, 0], panels, strict=True
    ):
        axes.set(title=_plain(title), xlabel="Seconds", ylabel="Mel band")
        db = logmel.bands_of(*sound) / 2
        if not len(db):
            continue
        extent = (0, len(db) * logmel.FRAME_MS / 1000, 0, logmel.BANDS)
        axes.imshow(db.T, "magma", origin="lower", aspect="auto", extent=extent, vmin=db.max() - 65)
        axes.vlines(edges, 0, logmel.BANDS, "cyan", linewidth=0.6)
        for state in range(0, len(edges) - 1, 4):
            middle = (edges[state] + edges[state + 1]) / 2
            axes.text(middle, logmel.BANDS - 5, state + 1, color="white", ha="center", fontsize=8)
    return to_png(figure)


def _plain(text: str) -> str:
    """Dollar signs would start a formula."""
    return text.encode(errors="replace").decode().replace("$", r"\$")
