"""Draws the headline rows of the benchmark's output: chart.py OUTPUT.md PICTURE.png"""

import importlib
import re
import sys
from pathlib import Path

HEADLINE_ROWS = (10, 5)  # of the first two tables


def read_tables(text: str) -> list[list[dict[str, str]]]:
    tables: list[list[dict[str, str]]] = []
    lines = [
        line.strip("| ").split(" | ") for line in text.splitlines() if line[:2] in ("| ", "|-")
    ]
    heading: list[str] = []
    for cells, following in zip(lines, [*lines[1:], [""]], strict=True):
        if following[0].startswith("---"):
            heading = ["name", *cells[1:]]
            tables.append([])
        elif not cells[0].startswith("---"):
            tables[-1].append(dict(zip(heading, cells, strict=False)))
    return tables


def short(name: str) -> str:
    return re.sub(r",? \d+x\d+x\d+( to)?", "", name)


def main(text: str, picture: str) -> None:
    tables = read_tables(text)
    rows = [
        row for table, count in zip(tables, HEADLINE_ROWS, strict=False) for row in table[:count]
    ]
    gains, floors, growth = {}, {}, {}
    for row in rows:
        ratios = {
            k: float(m[1]) for k, cell in row.items() if (m := re.search(r" \(([\d.e+]+)\)$", cell))
        }
        floors[short(row["name"])] = 1 / ratios.pop("Floor")
        if ratios:
            peer = min(ratios, key=ratios.__getitem__)
            gains[f"{short(row['name'])}: {peer}"] = ratios[peer]
    for row in tables[-1]:
        if match := re.match(r"([\d.]+)x a tenth", row.get("Target", "")):
            growth[short(row["name"])] = float(match[1])

    plots = importlib.import_module("matplotlib.pyplot")
    figure, axes = plots.subplots(1, 3, figsize=(13, 4), layout="constrained")
    panels = [
        ("Times as fast as the fastest peer", gains, 1, "log"),
        ("Time over the memory floor", floors, 1, "linear"),
        ("Time at ten times the size", growth, 10, "linear"),
    ]
    for axis, (title, values, mark, scale) in zip(axes, panels, strict=True):
        bars = axis.barh(list(values), list(values.values()), color="#4477aa")
        axis.bar_label(bars, fmt="%.3g", padding=2)
        axis.axvline(mark, color="#cc3311")
        axis.set(title=title, xscale=scale, xmargin=0.12)
        axis.invert_yaxis()
        axis.spines[["top", "right"]].set_visible(False)
    figure.savefig(picture, dpi=80)


main(Path(sys.argv[1]).read_text(), sys.argv[2])
