"""Shell lines, their output and prompts: from real ones, spoilt with the marks of their syntax."""

import json
from pathlib import Path

from hypothesis import note

from hardwon.actors.actions import deed_of
from hardwon.actors.capture.lessons import lessons_of
from hardwon.actors.faults.log import lines_of
from hardwon.actors.faults.signature import fault_in
from hardwon.actors.gateway.cleaning import clean
from hardwon.actors.shell.parts import parts_of
from hardwon.actors.shell.risk import risk_of
from hardwon.protocol.events import Event, Place, Ran
from hardwon.protocol.text import plain

from . import TEXTS, fuzz, spoil_text, time_limit

pytestmark = time_limit

_QUERIES = Path(__file__).parents[2] / "benchmarks/errors/tuning/queries.jsonl"
FAILURES = [json.loads(line) for line in _QUERIES.read_text("utf-8").split("\n") if line]
LINES = [
    *(each["command"] for each in FAILURES[::4] if "command" in each),
    "cd api && A=1 timeout 5 uv run --with x python -m pytest -k 'a or b' t.py::c 2>&1 | tail -3",
    "cat > a.py <<'EOF' && sed -i -e s/a/b/ a.py\nimport os\nEOF\nmake; echo \"exit: $?\"",
    "sudo -u x env -i bash -lc 'set -e; (cd ~ && npm i -D a) || exit 1' >> out.log",
    "for f in $(ls); do if [[ -f $f ]]; then git -C . stash pop <<< `x`; fi; done &",
    "export B=${C:-d}; curl -u a:b x.invalid | tee .env | xargs -n 1 docker run --rm img make",
]
SYNTAX = [
    *"( ) { } $( ` ${ $(( <( && || | ; & > >& 2>&1 < << <<< <<- = # ! \\ $' -- - -c -m".split(),  # noqa: SIM905
    *(" ", " cd ", " sudo ", " env ", " timeout ", " bash -c ", " git ", " run ", *TEXTS[:25]),
]


def spoilt(rng, text, marks):
    for _ in range(rng.randint(0, 4)):
        text = spoil_text(rng, text, marks)
    return text


def test_any_line_has_parts():
    @fuzz(300)
    def _(rng):
        note(line := spoilt(rng, rng.choice(LINES), SYNTAX)[:8_000])
        assert len(parts_of(line)) <= 100
        assert risk_of([line], [line]) == risk_of([line], [line])


def test_any_log_has_one_short_signature_or_none_whatever_its_colours_and_line_ends():
    @fuzz(150)
    def _(rng):
        note(log := plain(spoilt(rng, rng.choice(FAILURES)["text"], TEXTS)))
        fault = fault_in(lines_of(log))
        assert not fault or (0 < len(fault.line) <= 300 and "\n" not in fault.line)
        dressed = "\r\n".join(f"\x1b[31m{line}\x1b[0m  " for line in log.split("\n"))
        assert fault_in(lines_of(plain(dressed))) == fault


def test_any_work_is_judged_and_learned_from_alike_each_time(redactor):
    place = Place(project=1, checkout="/shop")

    @fuzz(50)
    def _(rng):
        first, step = (spoilt(rng, rng.choice(LINES), SYNTAX) for _ in range(2))
        log = spoilt(rng, rng.choice(FAILURES)["text"], TEXTS)
        note(runs := [(first, log, 1), (step, "", rng.choice([0, None])), (first, "", 0)])
        ran = [clean(Ran(command=c, output=o, exit_code=code), redactor) for c, o, code in runs]
        assert ran[1].exit_code == 0 or ran[1].verdict.outcome != "success"
        work = [
            Event(seq=n, at=n, host="h", conversation="c", place=place, cwd="/shop", activity=each)
            for n, each in enumerate(ran)
        ]
        assert lessons_of([*map(deed_of, work)], 0) == lessons_of([*map(deed_of, work)], 0)
