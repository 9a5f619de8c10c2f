"""`placerec forget`: take a place or a tour out of recognition."""

from argparse import ArgumentParser, Namespace

from placerec_ros.cli.editing import add_target, apply_edits, target
from placerec_ros.io.model_file import ModelFile
from placerec_ros.io.words import counted


def add_arguments(parser: ArgumentParser) -> None:
    add_target(parser)


def run(arguments: Namespace) -> None:
    name, file = target(arguments), ModelFile.open(arguments.model)
    if count := file.forget(arguments.place, arguments.tour):
        print(f"Forgot {counted(count, 'view')} of {name}; `placerec restore` brings them back.")
    else:
        print(f"All views of {name} were forgotten already.")
    apply_edits(file)
