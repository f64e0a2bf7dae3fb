"""The baseline: how common each shape is."""

from statistics import mean


def fit(rows):
    return {shape: mean(int(row[shape]) for row in rows) for shape in ("ring", "cross", "box")}


def predict(model, row):
    return model
