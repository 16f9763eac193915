"""From a corpus to the shipped files. Every stage is seeded, and resumes where it stopped."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import torch

from pocketsv import shipped
from pocketsv.recipes import zamalloa
from pocketsv.recipes.pocket import model
from tools import corpora
from tools.calibration.recipes import calibrate
from tools.training import (
    background,
    copies,
    damage,
    fit,
    phrase_objective,
    quantise,
    teacher,
    voice_objective,
)
from tools.training.augmentation import Augmentation
from tools.training.channels import Noises
from tools.training.corpus import load

parser = ArgumentParser("python -m tools.training", description=__doc__)
parser.add_argument(
    "corpora", type=Path, help="holds train/*.csv, and noise/, passwords/, studio/ and rooms/"
)
parser.add_argument("--work", type=Path, default=corpora.WORK, help="for copies and checkpoints")
parser.add_argument("--output", type=Path, help="a folder; by default, the package")
parser.add_argument("--phrase-steps", type=int, default=phrase_objective.STEPS)
parser.add_argument("--voice-steps", type=int, default=voice_objective.STEPS)
parser.add_argument("--copies", type=int, default=copies.COPIES, help="a multiple of 5")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--no-teacher", action="store_true", help="do without openai/whisper-tiny")
parser.add_argument("--pocket-only", action="store_true", help="leave the UBMs as they are")
args = parser.parse_args()
if args.copies < 5:
    parser.error("it takes 5 copies to hold each clip at each speed")

torch.set_num_threads(1)
torch.set_flush_denormal(True)
root = args.corpora.absolute()
if args.output:
    args.output.mkdir(parents=True, exist_ok=True)
    # Calibration runs the recipe on the new files, and until it ends that reads its old numbers.
    if not (args.output / "zamalloa.json").exists():
        (args.output / "zamalloa.json").write_bytes(shipped.read("zamalloa.json"))
    shipped.FOLDER, model.PATH = str(args.output), str(args.output / "model.bin")

corpus = load(root / "train", args.work)
noises = Noises(root / "noise/train", np.random.default_rng(args.seed))
for copy in range(args.copies):
    copies.make(corpus, noises, args.work, copy, args.seed)
    print(f"copy {copy + 1}/{args.copies}", flush=True)
taught = None if args.no_teacher else teacher.targets(corpus, args.work / "teacher.npy")
augmentation = Augmentation(corpus, args.work, args.copies, args.seed)
torch.manual_seed(args.seed)
voice = voice_objective.VoiceObjective(augmentation)
torch.manual_seed(args.seed)
phrase = phrase_objective.PhraseObjective(augmentation, taught)
for name, objective, steps in (
    ("phrase", phrase, args.phrase_steps),
    ("voice", voice, args.voice_steps),
):
    fit.fit(objective, steps, args.seed, args.work / f"{name}-{steps}.pt")
rng = np.random.default_rng((args.seed, 3))
damage_weights = damage.fit(voice.network, augmentation, noises, rng)
Path(model.PATH).write_bytes(quantise.to_bytes(phrase, voice, damage_weights, rng))
calibrate("pocket", root, corpus, args.work)
if not args.pocket_only:
    Path(shipped.path(zamalloa.UBM_FILE)).write_bytes(background.to_bytes(corpus))
    calibrate("zamalloa", root, corpus, args.work)
print(f"wrote {model.PATH}")
