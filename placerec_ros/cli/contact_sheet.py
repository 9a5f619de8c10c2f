"""One picture with a captioned row of views for each place."""

import math

import numpy as np
from matplotlib.font_manager import findfont
from PIL import Image, ImageDraw, ImageFont

from placerec_ros.core.arrays import spread_evenly
from placerec_ros.core.names import name_key
from placerec_ros.core.views import Views
from placerec_ros.io.words import counted

VIEWS_IN_A_ROW = 8
TILE_WIDTH, GAP, CAPTION_HEIGHT, FONT_SIZE = 128, 4, 28, 16  # Pixels.
ROWS_IN_A_COLUMN = 25  # With more places, the sheet grows both ways.


def contact_sheet(views: Views) -> Image.Image:
    labels = views.labels
    frame_height, frame_width = views.frames[np.arange(1)].shape[1:]
    tile = (TILE_WIDTH, round(TILE_WIDTH * frame_height / frame_width))
    width, height = VIEWS_IN_A_ROW * (TILE_WIDTH + GAP) + 4 * GAP, tile[1] + CAPTION_HEIGHT + GAP
    names = labels.place_names.tolist()
    columns = math.ceil(math.sqrt(len(names) / ROWS_IN_A_COLUMN))
    rows = math.ceil(len(names) / columns)
    sheet = Image.new("L", (columns * width, rows * height), "white")
    # Pillow's own font lacks accents.
    pen, font = ImageDraw.Draw(sheet), ImageFont.truetype(str(findfont("DejaVu Sans")), FONT_SIZE)
    for position, place in enumerate(sorted(range(len(names)), key=lambda i: name_key(names[i]))):
        left, top = position // rows * width + 2 * GAP, position % rows * height
        own = np.flatnonzero(labels.places == place)
        pen.text((left, top + 2 * GAP), f"{names[place]}  ({counted(len(own), 'view')})", 0, font)
        for index, frame in enumerate(views.frames[own[spread_evenly(len(own), VIEWS_IN_A_ROW)]]):
            corner = (left + index * (TILE_WIDTH + GAP), top + CAPTION_HEIGHT)
            sheet.paste(Image.fromarray(frame).resize(tile), corner)
    return sheet
