"""Fits the model, and writes a prediction for each evaluation row."""

import argparse
import csv
from pathlib import Path

from model import fit, predict


def read(path, *image_folders):
    """A row that has an image gets its path as "image"."""
    with open(path, newline="") as file:
        rows = list(csv.DictReader(file))
    for folder in (Path(path).with_name(name) for name in image_folders):
        if folder.is_dir():
            return [{**row, "image": folder / f"{row['id']}.pgm"} for row in rows]
    return rows


def main():
    parser = argparse.ArgumentParser()
    for option in ("--train", "--eval", "--sample-submission", "--output"):
        parser.add_argument(option, required=True)
    args = parser.parse_args()
    model = fit(read(args.train, "train_images"))
    rows = read(args.eval, "eval_images", "public_eval_images")
    with open(args.output, "w", newline="") as file:
        writer = csv.DictWriter(file, list(read(args.sample_submission)[0]))
        writer.writeheader()
        writer.writerows({"id": row["id"], **predict(model, row)} for row in rows)


if __name__ == "__main__":
    main()
