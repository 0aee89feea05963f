"""A team: a hub in a real PostgreSQL, and members who each have a home and a data folder."""

from hardwon.bridges.hub import projects

from .lab import Lab
from .postgres import OWNER, password_of

REMOTE, NAME = "git@git.example.invalid:Acme/Shop.git", "git.example.invalid/acme/shop"


def new_hub(pg, writers=(), readers=(), database=None, name=NAME):
    """Returns the database, and the project's id there."""
    database = database or pg.new_database()
    pg.add_roles(*writers, *readers)
    with pg.connect(database, OWNER) as hub:
        projects.set_up(hub, name, dict.fromkeys(writers, "write") | dict.fromkeys(readers, "read"))
        return database, next(each.id for each in projects.readable(hub) if each.name == name)


def log_of(pg, database):
    with pg.connect(database) as hub:
        return "\n".join(row for (row,) in hub.execute("SELECT c::text FROM hardwon.changes AS c"))


class Team:
    def __init__(self, pg, lab, installed):
        self.pg, self.database = pg, pg.new_database()
        self._lab, self._installed, self._labs = lab, installed, []

    def clone(self, role, remote=REMOTE, unaided=False):
        """Unless it logs in unaided it syncs only on command, and so is offline between those."""
        self.pg.add_roles(role)
        (root := self._lab.root / role).mkdir()
        self._labs.append(lab := Lab(root))
        if self._installed:
            lab.copy_installation(self._installed)
        lab.env |= self.pg.variables(self.database, role)
        if unaided:
            (lab.home / ".pgpass").write_text(f"*:*:*:{role}:{password_of(role)}\n")
            (lab.home / ".pgpass").chmod(0o600)
            lab.env["PGPASSFILE"] = str(lab.home / ".pgpass")  # A test's process has another home.
        else:
            lab.env["PGPASSWORD"] = password_of(role)
        shop = lab.project()
        lab.git(shop.path, "remote", "add", "origin", remote)
        return shop

    def members(self, *roles, **options):
        new_hub(self.pg, writers=roles, database=self.database)
        shops = [self.clone(role, **options) for role in roles]
        for shop in shops:
            shop.cli("team", "join")
        return shops

    def log(self):
        return log_of(self.pg, self.database)

    def close(self):
        for lab in self._labs:
            lab.close()
