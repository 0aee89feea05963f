"""Figures as they come, each held against its target."""

import math


class Sheet:
    def __init__(self):
        self.size, self.figures, self.missed = 0, {}, []

    def at(self, size):
        self.size = size
        print(f"\nWith {size:,} memories" if size else "\nFrom an empty store", flush=True)
        return self

    def note(self, name, figure, unit, at_most=math.inf, at_least=0):
        self.figures[name, self.size] = figure
        holds = at_least <= figure <= at_most
        target = at_least or (at_most < math.inf and at_most)
        verdict = f"  target {target:,}{'' if holds else ', MISSED'}" if target else ""
        print(f"  {name:<44}{figure:10,.2f} {unit:<3}{verdict}", flush=True)
        if not holds:
            self.missed.append(f"{name} at {self.size:,}" if self.size else name)

    def ratios(self, found, targets):
        for name, (ratio, _) in found.items():
            self.note(name, ratio, "x", targets.get(name, math.inf))

    def compare(self, large, small, names, at_most):
        for name in names:
            growth = self.figures[name, large] / self.figures[name, small]
            self.note(f"{name}, against {small:,}", growth, "", at_most)
