"""The baseline: one keyword for each team, and else the commonest team."""

from statistics import mode

KEYWORDS = {"invoice": "billing", "parcel": "delivery", "password": "account", "crash": "faults"}


def fit(rows):
    return mode(row["team"] for row in rows)


def predict(model, row):
    return {"team": next((team for word, team in KEYWORDS.items() if word in row["text"]), model)}
