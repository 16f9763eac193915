from argparse import ArgumentParser
from pathlib import Path

from tools import corpora
from tools.calibration.recipes import RECIPES, calibrate
from tools.training import corpus as training_corpus

parser = ArgumentParser(
    "python -m tools.calibration", description="Fit a recipe's thresholds again."
)
parser.add_argument("recipes", nargs="+", choices=RECIPES)
parser.add_argument("--work", type=Path, default=corpora.WORK, help="training's folder")
args = parser.parse_args()
corpus = training_corpus.load(corpora.ROOT / "train", args.work)
for name in args.recipes:
    calibrate(name, corpora.ROOT, corpus, args.work)
