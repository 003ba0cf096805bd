"""Draw F1 against titles a second, from the table in docs/benchmarks/speed.md.

python benchmarks/chart.py
"""

import re
from pathlib import Path

from matplotlib.figure import Figure

DOCS = Path(__file__).parents[1] / "docs" / "benchmarks"


def main() -> None:
    table = (DOCS / "speed.md").read_text().split("| listed F1 |")[1].split("\n\n")[0]
    figure = Figure(figsize=(6.4, 3.8), layout="tight")
    axes = figure.subplots()
    axes.set(xscale="log", xlabel="titles a second, on one core", ylabel="listed F1 on OA-Mine")
    for name, f1, rate in re.findall(r"\| (.+?) \| ([\d.]+) \|.*?\| ([\d,]+) \|", table):
        point = int(rate.replace(",", "")), float(f1)
        axes.plot(*point, "o", color="grey" if name == "spaCy" else "C0")
        axes.annotate(name.replace("`", ""), point, (0, 6), textcoords="offset points", ha="center")
    axes.margins(0.15)
    figure.savefig(DOCS / "f1-and-speed.png")


if __name__ == "__main__":
    main()
