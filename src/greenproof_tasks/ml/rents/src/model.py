"""The baseline: the same rent for each room."""

from statistics import median


def fit(rows):
    return median(float(row["rent"]) / int(row["rooms"]) for row in rows)


def predict(model, row):
    return {"rent": model * int(row["rooms"])}
