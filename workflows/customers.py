"""Writes the files of the walk-through "From a CSV to a nightly model" into the current folder.

    python workflows/customers.py

The customers are simulated, so we know what makes them leave: see `log_odds_of_leaving`.
"""

import csv
import math
import random
from pathlib import Path

FEES = {"basic": 10, "plus": 25, "family": 40}
REGIONS = ["north", "east", "south", "west"]
rng = random.Random(1)


def pick(choices):
    """Use only `random()`, since it gives the same numbers in every version of Python."""
    return choices[int(rng.random() * len(choices))]


def log_odds_of_leaving(months, fee, calls, idle_days):
    """New customers leave, and so do those who pay much, call often or stay away. The region has no effect."""
    return -4.2 + 2.5 * math.exp(-months / 8) + 0.03 * fee + 0.6 * calls + 0.05 * idle_days


def customer(number):
    plan = pick(list(FEES))
    months = pick(range(1, 61))
    fee = round(FEES[plan] + 20 * rng.random(), 2)
    calls = pick([0, 0, 0, 0, 1, 1, 1, 2, 2, 3, 4, 5])
    idle_days = int(60 * rng.random() ** 3)
    leaves = rng.random() < 1 / (1 + math.exp(-log_odds_of_leaving(months, fee, calls, idle_days)))
    return {
        "id": f"C{number:04}",
        "region": pick(REGIONS),
        "plan": plan,
        "months": months,
        "fee": fee,
        "calls": calls,
        "idle_days": idle_days if rng.random() > 0.05 else "",
        "churned": "yes" if leaves else "no",
    }


def write(name, rows, about):
    with Path(name).open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, list(rows[0]), lineterminator="\n")
        writer.writeheader()
        writer.writerows(rows)
    print(f"{name}: {about}")


past = [customer(number) for number in range(1, 3201)]
swapped = [row | {"churned": "no" if row["churned"] == "yes" else "yes"} for row in past]
outcomes = [customer(number) for number in range(3201, 4201)]
february = [{name: cell for name, cell in row.items() if name != "churned"} for row in outcomes]
in_cents = [row | {"fee": round(100 * row["fee"])} for row in february]

write("customers.csv", past[:3000], "3,000 past customers, and whether each one left")
write("good_export.csv", past, "the same, and 200 more")
write("bad_export.csv", swapped, "those 3,200, with yes and no swapped by mistake")
write("february.csv", february, "1,000 present customers, with no label yet")
write("february_cents.csv", in_cents, "the same, with the fee in cents by mistake")
write("march.csv", outcomes, "February's customers a month later, and whether each one left")
