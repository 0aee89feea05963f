import json
from pathlib import Path

Path("rates.json").write_text(json.dumps({"north": 310, "south": 270}))
