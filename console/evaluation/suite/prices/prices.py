from pathlib import Path

from build_info import RELEASE
from tax import VAT_PERCENT

NET_CENTS = {"kettle": 2400, "teapot": 1800, "mug": 600}

lines = [f"release {RELEASE}"]
for name, cents in NET_CENTS.items():
    lines.append(f"{name} {cents * (100 + VAT_PERCENT) / 10_000:.2f}")
Path("prices.txt").write_text("\n".join(lines) + "\n")
print("wrote prices.txt")
