"""Draws the README's picture: the default preset on the simulated building's second tour.

python benchmarks/picture.py [docs/demo.png]
"""

import argparse
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

from placerec_ros.core.answer import Answer, State
from placerec_ros.core.model import learn
from placerec_ros.core.recognizer import Recognizer
from placerec_ros.core.views import Views
from placerec_ros.report.drawing import COLOURS
from placerec_ros.report.trial import Grade
from placerec_ros.sim.building import EVENING, Building
from placerec_ros.sim.plan import CORRIDOR, ROOMS, UNTAUGHT, wall_pieces
from placerec_ros.sim.tours import Step, first_tour, second_tour

SHOWN = ("kitchen", "library", "office_b", UNTAUGHT)  # The middle frame of each is shown.
PLACE_COLOURS = {
    "corridor": "#0072b2",
    "kitchen": "#009e73",
    "library": "#d55e00",
    "office_a": "#56b4e9",
    "office_b": "#cc79a7",
}


def caption(answer: Answer) -> str:
    return answer.place if answer.state is State.KNOWN else answer.state.value


def colour(answer: Answer) -> str:
    return PLACE_COLOURS.get(caption(answer)) or COLOURS[Grade(answer.state.value)]


def draw_plan(axes: Axes, taught: list[Step], tour: list[Step], answers: list[Answer]) -> None:
    for room in (CORRIDOR, *ROOMS):
        for x0, y0, x1, y1, _ in wall_pieces(room):
            axes.plot((x0, x1), (y0, y1), color="#1d2430", lw=1.2)
        name = f"{room.name} (never taught)" if room.name == UNTAUGHT else room.name
        y = room.top - 0.6 if room.side > 0 else room.bottom + 0.3
        axes.text(room.right - 0.25, y, name, ha="right", color=PLACE_COLOURS.get(name, "#566070"))
    line = [step.pose.x for step in taught], [step.pose.y for step in taught]
    axes.plot(*line, color="#d3dcea", lw=2.5, zorder=0, label="taught by day")
    dots = [step.pose.x for step in tour], [step.pose.y for step in tour]
    axes.scatter(*dots, 16, list(map(colour, answers)), lw=0)
    for grade in (Grade.UNSURE, Grade.UNKNOWN):
        axes.scatter([], [], 30, COLOURS[grade], lw=0, label=grade.value)
    axes.legend(loc="upper center", bbox_to_anchor=(0.5, 0.01), ncol=3, frameon=False)
    axes.set_title("A simulated evening drive, coloured by the answer", fontsize=11)
    axes.set(aspect="equal", xmargin=0.01, ymargin=0.01)
    axes.set_axis_off()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default = Path(__file__).parents[1] / "docs/demo.png"
    parser.add_argument("output", nargs="?", type=Path, default=default)
    output = parser.parse_args().output
    day, taught, tour = Building(), first_tour(), second_tour()
    recognizer = Recognizer(learn(Views.of(day.views(taught))))
    pictures = list(Building(light=EVENING).film(tour))
    answers = [recognizer.recognize(picture) for picture in pictures]

    figure = Figure(figsize=(9.6, 5.8), dpi=100, layout="constrained")
    grid = figure.add_gridspec(len(SHOWN), 3, width_ratios=(4.2, 1, 1))
    draw_plan(figure.add_subplot(grid[:, 0]), taught, tour, answers)
    for row, place in enumerate(SHOWN):
        frames = [number for number, step in enumerate(tour) if step.place == place]
        number = frames[len(frames) // 2]
        answer = answers[number]
        pair = (
            (pictures[number], caption(answer), colour(answer)),
            (day.render(taught[answer.view_id].pose), "best taught view", "#566070"),
        )
        for column, (picture, title, ink) in enumerate(pair, start=1):
            axes = figure.add_subplot(grid[row, column])
            axes.imshow(picture[..., ::-1])
            axes.set_title(title, fontsize=10, color=ink, pad=3)
            axes.set_axis_off()
    canvas = FigureCanvasAgg(figure)
    canvas.draw()
    pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    pixels.quantize(dither=0).save(output, optimize=True)
    print(f"Wrote {output}")


if __name__ == "__main__":
    main()
