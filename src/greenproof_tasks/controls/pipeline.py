"""Ridge regression on whatever the task has: numbers, words and pixels."""

import argparse
import csv
import re
import zlib
from pathlib import Path

import numpy as np

METRIC = "the metric"
BUCKETS = 256


def read(path, images=""):
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    folder = Path(path).with_name(images or "none")
    files = {name: file for file in folder.glob("*") for name in (file.name, file.stem)}
    for row in rows if files else ():
        row[""] = next(files[cell] for cell in row.values() if cell in files)
    return rows


def number(cell):
    return float(cell) if re.fullmatch(r"-?\d+(\.\d*)?", cell) else None


def features(row, fields):
    pixels, words = [], np.zeros(BUCKETS)
    for field in fields:
        if not field:
            from PIL import Image

            pixels = np.asarray(Image.open(row[field]).convert("L").resize((8, 8))).ravel()
            continue
        for word in re.findall(r"[a-z]+", row[field].lower()):
            words[zlib.crc32(f"{field} {word}".encode()) % BUCKETS] += 1
    return np.array([*(number(row[field]) or 0 for field in fields if field), *pixels, *words])


def encoded(rows, columns):
    """The targets as numbers, and the classes that they stand for, if any."""
    if columns[0] not in rows[0]:
        return np.array([[name in row.values() for name in columns] for row in rows], float), None
    if METRIC in ("accuracy", "f1"):
        classes = sorted({row[columns[0]] for row in rows})
        return np.array([[row[columns[0]] == name for name in classes] for row in rows], float), classes
    cells = [[{"True": "1", "False": "0"}.get(row[name], row[name]) for name in columns] for row in rows]
    return np.log1p(np.array(cells, float)) if METRIC == "rmsle" else np.array(cells, float), None


def fit(rows, columns, fields):
    inputs, (targets, classes) = np.array([features(row, fields) for row in rows]), encoded(rows, columns)
    centre, spread = inputs.mean(axis=0), inputs.std(axis=0) + 0.3
    scaled = (inputs - centre) / spread
    weights = np.linalg.solve(scaled.T @ scaled + 10 * np.eye(len(centre)), scaled.T @ targets)
    return fields, centre, spread, weights, targets.mean(axis=0), classes


def predict(model, rows):
    fields, centre, spread, weights, level, classes = model
    values = (np.array([features(row, fields) for row in rows]) - centre) / spread @ weights + level
    if classes:
        return [[classes[best]] for best in values.argmax(axis=1)]
    if METRIC == "rmsle":
        return np.expm1(values.clip(0)).tolist()
    return (values.clip(0.02, 1) if METRIC == "log-loss" else values).tolist()


def main():
    parser = argparse.ArgumentParser()
    for option in ("--train", "--eval", "--sample-submission", "--output"):
        parser.add_argument(option, required=True)
    args = parser.parse_args()
    train, evaluation = read(args.train, "train_images"), read(args.eval, "eval_images")
    key, *columns = read(args.sample_submission)[0]
    classed = [name for name, cell in train[0].items() if cell in columns]
    fields = [name for name in train[0] if name not in (key, *columns, *classed)]
    model = fit(train, columns, fields)
    predictions = predict(model, evaluation)
    with open(args.output, "w", newline="") as file:
        rows = ([row[key], *predictions[place]] for place, row in enumerate(evaluation))
        csv.writer(file).writerows([[key, *columns], *rows])


if __name__ == "__main__":
    main()
