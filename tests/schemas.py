"""Databases as other versions of Hardwon would have them."""

import re

from hardwon.storage import migrations


def go_back_before(db, name):
    """Drop what that step of the schema and the later ones have made."""
    version = next(n for n, step in enumerate(migrations.MIGRATIONS) if name in step.stem)
    since = "".join(step.read_text() for step in migrations.MIGRATIONS[version:])
    for made in re.findall(r"CREATE ((?:TABLE|INDEX|TRIGGER) \w+)", since):
        db.execute(f"DROP {made.replace(' ', ' IF EXISTS ')}")
    db.execute(f"PRAGMA user_version = {version}")


def step_in(folder, sql):
    (file := folder / "step.sql").write_text(f"{sql};")
    return file
