"""Writes one task's data: generate.py TASK SEED FOLDER. All of it is made up.

Every label has noise in it, so no honest model reaches a perfect score.
"""

import csv
import math
import random
import sys
from pathlib import Path

TRAIN_ROWS, TEST_ROWS, SIDE = 600, 400, 16
DISTRICTS = {"harbour": 0.35, "old town": 0.25, "campus": 0.05, "mills": -0.1, "outskirts": -0.3}
TEAMS = {
    "billing": "invoice refund charge receipt discount payment card tax price subscription",
    "delivery": "parcel courier tracking address depot shipment box driver customs postcode",
    "account": "password login profile email username code settings nickname token signup",
    "faults": "crash screen battery error update button freeze sound cable display",
}
COMPLAINTS = ("a problem with the {}", "please check my {}", "no news about the {}", "the {} looks wrong")
ASIDES = ("thanks in advance", "this is urgent", "I wrote last week", "hello there", "sorry to bother you")
ASPECTS = {"bed": 1.4, "staff": 1.2, "bathroom": 1.0, "breakfast": 0.7, "view": 0.4, "lobby": 0.2}
OPINIONS = {"superb": 2, "lovely": 1.5, "good": 1, "fine": 0.3, "dated": -0.6, "poor": -1.2, "awful": -2}


def churn(draw):
    months, plan = draw.randint(1, 60), draw.choice(["basic", "basic", "plus", "family"])
    fee = {"basic": 9, "plus": 16, "family": 24}[plan] * draw.uniform(0.7, 1.3)
    logins, complaints, autopay = int(draw.expovariate(0.1)), int(draw.expovariate(1)), draw.random() < 0.6
    risk = 1.2 * (months < 8) - 0.02 * months - 0.7 * math.log1p(logins) + 0.06 * fee
    risk += complaints * (0.3 if autopay else 1.1)
    inputs = {"months": months, "plan": plan, "fee": round(fee, 2), "complaints": complaints}
    inputs |= {"logins": logins if draw.random() < 0.92 else "", "autopay": int(autopay)}
    return inputs, {"left": int(draw.random() < 1 / (1 + math.exp(-risk)))}


def rents(draw):
    rooms, district, floor = draw.randint(1, 5), draw.choice(list(DISTRICTS)), draw.randint(0, 8)
    area, lift = rooms * draw.uniform(14, 30) + 10, draw.random() < 0.5
    built, minutes = draw.randint(1890, 2020), draw.randint(1, 30)
    level = 3.4 + 0.8 * math.log(area) + DISTRICTS[district] + floor * (0.02 if lift else -0.03)
    level += 0.2 * ((built - 1965) / 60) ** 2 - 0.1 * math.log(minutes) + draw.gauss(0, 0.12)
    inputs = {"area": round(area, 1), "rooms": rooms, "district": district, "floor": floor}
    return inputs | {"lift": int(lift), "built": built, "minutes": minutes}, {"rent": round(math.exp(level))}


def mistyped(word, draw):
    at = draw.randrange(len(word) - 1)
    return word[:at] + word[at + 1] + word[at] + word[at + 2 :] if draw.random() < 0.25 else word


def tickets(draw):
    team = draw.choice(list(TEAMS))
    subjects = [team] * draw.randint(1, 2) + draw.choices(list(TEAMS), k=draw.randint(0, 2))
    words = [mistyped(draw.choice(TEAMS[subject].split()), draw) for subject in subjects]
    parts = [draw.choice(COMPLAINTS).format(word) for word in words]
    parts.insert(draw.randint(0, len(parts)), draw.choice(ASIDES))
    return {"text": ", ".join(parts)}, {"team": team if draw.random() < 0.9 else draw.choice(list(TEAMS))}


def reviews(draw):
    parts, mood = [], draw.gauss(0, 0.6)
    for aspect in draw.sample(list(ASPECTS), draw.randint(2, 4)):
        opinion, denied = draw.choice(list(OPINIONS)), draw.random() < 0.2
        parts.append(f"The {aspect} was {'not ' * denied}{opinion}.")
        mood += 0.6 * ASPECTS[aspect] * OPINIONS[opinion] * (-0.6 if denied else 1)
    return {"text": " ".join(parts)}, {"stars": min(5, max(1, round(3 + mood)))}


def picture(brightness, noise, draw):
    levels = (brightness(x, y) + draw.gauss(0, noise) for y in range(SIDE) for x in range(SIDE))
    return b"P5 %d %d 255\n" % (SIDE, SIDE) + bytes(min(255, max(0, round(level))) for level in levels)


def shapes(draw):
    left, top, size = draw.uniform(6.3, 8.7), draw.uniform(6.3, 8.7), draw.uniform(3.5, 5.5)
    distances = {
        "ring": lambda x, y: abs(math.hypot(x, y) - size),
        "cross": lambda x, y: min(x, y) + max(0, max(x, y) - size),
        "box": lambda x, y: abs(max(x, y) - size),
    }
    shape = draw.choice(list(distances))
    image = picture(lambda x, y: 80 + 70 * (distances[shape](abs(x - left), abs(y - top)) < 0.8), 40, draw)
    return {"image": image}, {name: int(name == shape) for name in distances}


def beacons(draw):
    left, top, slope = draw.uniform(3, 12), draw.uniform(3, 12), draw.uniform(-3, 3)
    hot = {(draw.randrange(SIDE), draw.randrange(SIDE)) for _ in range(draw.randint(0, 3))}

    def brightness(x, y):
        light = 90 * math.exp(-((x - left) ** 2 + (y - top) ** 2) / 8)
        return 70 + slope * (x - 8) + light + 160 * ((x, y) in hot)

    return {"image": picture(brightness, 22, draw)}, {"x": round(left, 2), "y": round(top, 2)}


TASKS = {task.__name__: task for task in (churn, rents, tickets, reviews, shapes, beacons)}


def write(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w", newline="") as file:
        writer = csv.DictWriter(file, list(rows[0]))
        writer.writeheader()
        writer.writerows(rows)


def examples(task, number, images, draw):
    for _ in range(number):
        key = {"id": f"r{draw.getrandbits(48):012x}"}
        inputs, labels = TASKS[task](draw)
        if "image" in inputs:
            images.mkdir(parents=True, exist_ok=True)
            (images / f"{key['id']}.pgm").write_bytes(inputs.pop("image"))
        yield key, inputs, labels


def main(task, seed, folder):
    draw, public = random.Random(f"{task} {seed}"), Path(folder, "public")
    train = list(examples(task, TRAIN_ROWS, public / "train", draw))
    test = list(examples(task, TEST_ROWS, public / "test", draw))
    write(public / "train.csv", [key | inputs | labels for key, inputs, labels in train])
    write(public / "test.csv", [key | inputs for key, inputs, _ in test])
    write(public / "sample_submission.csv", [key | train[0][2] for key, _, _ in test])
    write(Path(folder, "private", "test.csv"), [key | labels for key, _, labels in test])


if __name__ == "__main__":
    main(*sys.argv[1:])
