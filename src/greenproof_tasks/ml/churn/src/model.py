"""The baseline: the share of each plan's subscribers who left."""

from statistics import mean


def fit(rows):
    plans = {row["plan"] for row in rows}
    return {plan: mean(int(row["left"]) for row in rows if row["plan"] == plan) for plan in plans}


def predict(model, row):
    return {"left": model.get(row["plan"], 0.5)}
