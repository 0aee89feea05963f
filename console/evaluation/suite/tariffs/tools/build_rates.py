import json
from pathlib import Path

BASE, FUEL_PERCENT = {"north": 325, "south": 290}, 8

rates = {zone: cents * (100 + FUEL_PERCENT) // 100 for zone, cents in BASE.items()}
Path("rates.json").write_text(json.dumps(rates))
