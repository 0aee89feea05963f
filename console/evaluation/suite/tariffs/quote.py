import json
import sys
from pathlib import Path

zone, kilograms = sys.argv[1:]
print(json.loads(Path("rates.json").read_text())[zone] * int(kilograms))
