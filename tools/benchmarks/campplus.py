"""CAM++ on onnxruntime. As a program it is one cold verification: MODEL ENROLLED.npy FILE."""

import sys
from importlib import import_module
from typing import Any

import numpy as np
import soundfile


def open_session(model: str) -> Any:
    runtime = import_module("onnxruntime")
    options = runtime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    return runtime.InferenceSession(model, options)


def embed(session: Any, samples: Any) -> Any:
    kaldi = import_module("kaldi_native_fbank")
    options = kaldi.FbankOptions()
    options.frame_opts.dither, options.mel_opts.num_bins = 0, 80
    bank = kaldi.OnlineFbank(options)
    bank.accept_waveform(16000, (samples * 32768).tolist())
    frames = np.array([bank.get_frame(index) for index in range(bank.num_frames_ready)])
    embedding = session.run(None, {"frames": (frames - frames.mean(axis=0))[None]})[0][0]
    return embedding / np.linalg.norm(embedding)


if __name__ == "__main__":
    model_file, enrolled, audio = sys.argv[1:]
    print(
        np.load(enrolled)
        @ embed(open_session(model_file), soundfile.read(audio, dtype="float32")[0])
    )
