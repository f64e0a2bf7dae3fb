"""The baseline: the brightest pixel."""

SIDE = 16


def fit(rows):
    return None


def predict(model, row):
    pixels = row["image"].read_bytes()[-SIDE * SIDE :]
    y, x = divmod(pixels.index(max(pixels)), SIDE)
    return {"x": x, "y": y}
