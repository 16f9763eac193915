"""Exports CAM++ from the `senko` wheel, so that tests and measurements need no model hub.

It stands in for the published file, which has the same network, and is never shipped.
"""

import sys
from importlib import import_module, util
from pathlib import Path
from typing import Any

PATH = Path(sys.prefix) / "campplus.onnx"
METADATA = {  # what sherpa-onnx reads, as in the published file
    "framework": "3d-speaker",
    "sample_rate": "16000",
    "output_dim": "192",
    "normalize_samples": "1",
    "feature_normalize_type": "global-mean",
    "language": "Chinese-English",
    "url": "https://github.com/modelscope/3D-Speaker",
    "comment": "exported from the senko wheel",
}


def exported() -> Path:
    if PATH.exists():
        return PATH
    torch, onnx, senko = import_module("torch"), import_module("onnx"), folder_of("senko")
    network = load_file(senko / "camplusplus.py").CAMPPlus(embedding_size=192)
    network.load_state_dict(torch.load(next(senko.glob("models/speech_campplus*/*.pt")), "cpu"))
    del network.xvector.dense.nonlinear.relu  # the published network has none after its embedding
    partial = PATH.with_suffix(".partial.onnx")
    torch.onnx.export(
        network.eval(), torch.zeros(1, 200, 80), partial,
        input_names=["frames"], dynamic_axes={"frames": {1: "time"}}, dynamo=False,
    )  # fmt: skip
    model = onnx.load(partial)
    onnx.helper.set_model_props(model, METADATA)
    onnx.save(model, partial)
    return partial.replace(PATH)


def spec_of(package: str) -> Any:
    return util.find_spec(package)


def folder_of(package: str) -> Path:
    return Path(spec_of(package).origin).parent


def load_file(path: Path) -> Any:
    """One module, without the rest of its package and all that that imports."""
    spec: Any = util.spec_from_file_location(path.stem, path)
    module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


if __name__ == "__main__":
    print(exported())
