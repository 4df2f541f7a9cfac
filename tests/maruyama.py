"""The tables of Maruyama's paper."""

import json
from pathlib import Path

import pandas as pd

FOLDER = Path(__file__).parent / "data" / "maruyama"
WORKED = json.loads((FOLDER / "worked_examples.json").read_text())
POLYGONS = {each["shape_id"]: each for each in json.loads((FOLDER / "polygons.json").read_text())["shapes"]}


def table(name):
    return pd.read_csv(FOLDER / f"{name}.csv")


PRINTED = table("shapes").set_index("shape_id")
SETS = dict(iter(table("sets").assign(extone=0).groupby("set")))
PICKS = {row.set: [int(at) - 1 for at in row.first_choices.split()] for row in table("human").itertuples()}
