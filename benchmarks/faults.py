"""The fault campaign. It exits 1 if an invariant is broken. docs/faults.md has its method."""

import argparse
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests import campaign
from tests.campaign.disks import IN_NAMESPACE, NAMESPACE
from tests.campaign.trial import Trial
from tests.lab import Lab

_KILLS, _KILLS_IF_SHORT = 1000, 4


def _arguments():
    names = list(campaign.scenarios(0))
    parser = argparse.ArgumentParser("python -m benchmarks.faults", description=__doc__)
    parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=", ".join(names))
    parser.add_argument("--seed", type=int, default=1, metavar="N", help="default: 1")
    parser.add_argument("--short", action="store_true", help="as in CI: small, and not timed")
    parser.add_argument("--untimed", action="store_true", help="for a busy machine")
    parser.add_argument("--kills", type=int, metavar="N", help=f"default: {_KILLS}")
    args = parser.parse_args()
    if unknown := set(args.scenarios) - set(names):
        parser.error(f"there is no scenario {min(unknown)}. Choose from {', '.join(names)}.")
    if args.kills is not None and args.kills < 1:
        parser.error("--kills must be at least 1.")
    if sys.platform != "linux":
        parser.error("it needs Linux.")
    args.untimed |= args.short
    args.scenarios = args.scenarios or names
    args.kills = args.kills or (_KILLS_IF_SHORT if args.short else _KILLS)
    return args


def _enter_a_namespace():
    """Begin again where no other process sees what is mounted, if this machine allows that."""
    if IN_NAMESPACE not in os.environ and shutil.which("unshare"):
        probe = [*NAMESPACE, "mount", "-t", "tmpfs", "tmpfs", tempfile.gettempdir()]
        if subprocess.run(probe, capture_output=True).returncode == 0:
            command = [*NAMESPACE, sys.executable, "-m", "benchmarks.faults", *sys.argv[1:]]
            os.execvpe(command[0], command, os.environ | {IN_NAMESPACE: "1"})


def _report(name, step):
    verdict = "skipped" if step.is_skipped else "FAILED" if step.violations else "ok"
    print(f"{verdict:<8}{name}{f' ({step.name})' * bool(step.name)}: {step.figures}")
    for line in (*step.remarks, *step.violations):
        print(f"        {line}")
    sys.stdout.flush()


def main():
    args, began, failed, skipped = _arguments(), time.monotonic(), [], []
    if {"full-disk", "read-only"} & set(args.scenarios):
        _enter_a_namespace()
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that no lab is left running.
    print(f"Seed {args.seed}." + " Deadlines are not judged." * args.untimed)
    root = Path(tempfile.mkdtemp(prefix="hardwon-faults-")).resolve()
    os.environ["HOME"] = str(root)  # This process may start a supervisor too.

    def lab_in(name):
        (root / name).mkdir()
        return Lab(root / name)

    (installed := lab_in("installed")).ok("install", "claude-code", "codex")
    for name in dict.fromkeys(args.scenarios):
        (lab := lab_in(name)).copy_installation(installed)
        scenario = campaign.scenarios(args.kills)[name]
        for step in campaign.run(
            scenario, Trial(lab.project(), args.seed, args.short, not args.untimed)
        ):
            _report(name, step)
            failed += [name] * bool(step.violations)
            skipped += [name] * step.is_skipped
        lab.close()
    if failed:
        sys.exit(f"Failed: {', '.join(failed)}. Their data and logs are in {root}.")
    shutil.rmtree(root)
    print(f"All invariants held, in {time.monotonic() - began:.0f} s.")
    if skipped:
        print(f"Not tried: {', '.join(skipped)}.")


if __name__ == "__main__":
    main()
