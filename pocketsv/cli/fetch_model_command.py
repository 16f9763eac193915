import os
from argparse import ArgumentParser, Namespace

from pocketsv.cli import output
from pocketsv.recipes.large import model_file, network


def add_arguments(parser: ArgumentParser) -> None:
    pass


def run(args: Namespace) -> int:
    model_file.from_extra("sherpa_onnx")  # before the download, which takes a while
    path = model_file.fetch()
    network.recognised(path)
    print(f"the voice model is ready: {path}")
    if named := os.environ.get(model_file.VARIABLE):
        output.note(f"{model_file.VARIABLE} names {named}, which is used until you unset it.")
    return 0
