"""From a manifest to the shipped files. Every stage is seeded, and resumes where it stopped."""

from argparse import ArgumentParser
from pathlib import Path

import numpy as np
import torch

from pocketsv import shipped
from pocketsv.features import encoder
from pocketsv.recipes import zamalloa
from tools import corpora
from tools.calibration.recipes import calibrate
from tools.training import (
    background,
    copies,
    damage,
    fit,
    phrase_lesson,
    quantise,
    teacher,
    voice_lesson,
)
from tools.training.channels import Noises
from tools.training.corpus import load
from tools.training.renditions import Renditions

parser = ArgumentParser("python -m tools.training", description=__doc__)
parser.add_argument(
    "manifest", type=Path, help="path,speaker,phrase; noise/ and passwords/ lie beside its folder"
)
parser.add_argument("--work", type=Path, default=corpora.WORK, help="for copies and checkpoints")
parser.add_argument("--output", type=Path, default=Path(shipped.FOLDER))
parser.add_argument("--steps", type=int, help="for each of the two networks")
parser.add_argument("--copies", type=int, default=copies.COPIES, help="a multiple of 5")
parser.add_argument("--seed", type=int, default=0)
parser.add_argument("--no-teacher", action="store_true", help="do without openai/whisper-tiny")
parser.add_argument("--encoder-only", action="store_true", help="leave the UBMs as they are")
args = parser.parse_args()
if args.copies < 5:
    parser.error("it takes 5 copies to hold each clip at each speed")

torch.set_num_threads(1)
torch.set_flush_denormal(True)
root = args.manifest.absolute().parents[1]
args.output.mkdir(parents=True, exist_ok=True)
# Calibration runs the recipes on the new files, and until it ends they read their old numbers.
for name in ("pocket.json", "zamalloa.json"):
    if not (args.output / name).exists():
        (args.output / name).write_bytes(shipped.read(name))
shipped.FOLDER = str(args.output)

corpus = load(args.manifest, args.work)
noises = Noises(root / "noise/train", np.random.default_rng(args.seed))
for copy in range(args.copies):
    copies.make(corpus, noises, args.work, copy, args.seed)
    print(f"copy {copy + 1}/{args.copies}", flush=True)
taught = None if args.no_teacher else teacher.targets(corpus, args.work / "teacher.npy")
renditions = Renditions(corpus, args.work, args.copies, args.seed)
torch.manual_seed(args.seed)
voice = voice_lesson.VoiceLesson(renditions)
torch.manual_seed(args.seed)
phrase = phrase_lesson.PhraseLesson(renditions, taught)
for name, lesson, usual_steps in (
    ("phrase", phrase, phrase_lesson.STEPS),
    ("voice", voice, voice_lesson.STEPS),
):
    steps = args.steps or usual_steps
    fit.fit(lesson, steps, args.seed, args.work / f"{name}-{steps}.pt")
rng = np.random.default_rng((args.seed, 3))
damage_weights = damage.fit(voice.network, renditions, noises, rng)
(args.output / encoder.FILE).write_bytes(quantise.to_bytes(phrase, voice, damage_weights, rng))
calibrate("pocket", root, corpus)
if not args.encoder_only:
    (args.output / zamalloa.UBM_FILE).write_bytes(background.to_bytes(corpus))
    calibrate("zamalloa", root, corpus)
print(f"wrote {args.output}")
