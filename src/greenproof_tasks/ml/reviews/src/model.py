"""The baseline: the mean, moved by two words."""

from statistics import mean


def fit(rows):
    return mean(int(row["stars"]) for row in rows)


def predict(model, row):
    return {"stars": model + ("superb" in row["text"]) - ("awful" in row["text"])}
