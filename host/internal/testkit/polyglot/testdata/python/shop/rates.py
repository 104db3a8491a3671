import csv
from pathlib import Path


def rate(country: str) -> str:
    with (Path(__file__).parent.parent / "data" / "rates.csv").open(newline="") as file:
        return {row["country"]: row["euros"] for row in csv.DictReader(file)}[country]
