"""Time three nights and the commands after them under spark-submit, beside another checkout.

python benchmarks/speed.py CATALOG.parquet MODEL [--beside CHECKOUT ITS_MODEL] [--steps NAME...]

More steps are `tokenize`, `embed`, and `samples`, a review whose answers release attributes.
"""

import argparse
import os
import tempfile
from contextlib import chdir
from pathlib import Path

import pandas as pd
from memory import measure

STEPS = ["first", "unchanged", "1%", "report", "export", "queue", "review"]
ANSWERS = 200


def absolute(path: str) -> Path:
    return Path(path).resolve()


def command(step: str, model: Path, folder: Path) -> list[object]:
    warehouse = ["--warehouse", folder / "warehouse"]
    catalog = folder.parent / ("edited.parquet" if step == "1%" else "catalog.parquet")
    enrich = ["enrich", "--catalog", catalog, "--model", model, *warehouse]
    if step in ("review", "samples"):
        queue = pd.read_csv(folder / "queue.csv", dtype=str)
        is_sample = queue["reason"] == "sample"
        answered = queue[is_sample if step == "samples" else ~is_sample][:ANSWERS]
        answered.assign(decision="accept").to_csv(folder / "answers.csv", index=False)
    return {
        "report": ["report", *warehouse, "--out", folder / "report.html"],
        "export": ["export", *warehouse, "--out", folder / "enriched.csv"],
        "queue": ["export", *warehouse, "--review", "--out", folder / "queue.csv"],
        "review": ["review", *warehouse, "--apply", folder / "answers.csv"],
        "samples": ["review", *warehouse, "--apply", folder / "answers.csv"],
        "tokenize": ["tokenize", "--catalog", catalog, "--out", folder / "tokens"],
        "embed": ["embed", "--tokens", folder / "tokens", "--out", folder / "vectors"],
        # The edit is made up, and so is any fall in the fill rate that it causes.
        "1%": [*enrich, "--force", "fill_rate"],
    }.get(step, enrich)


def replaced_files(warehouse: Path) -> dict[str, str]:
    """By each table's last commit: how many, of all that it had before."""
    counts = {}
    for log in warehouse.glob("*/_delta_log"):
        *earlier, last = (file.read_text() for file in sorted(log.glob("*.json")))
        before = sum(text.count('{"add":') - text.count('{"remove":') for text in earlier)
        if removed := last.count('{"remove":'):
            counts[log.parent.name] = f"{removed} of {before}"
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("catalog", type=absolute)
    parser.add_argument("model", type=absolute)
    parser.add_argument("--beside", type=absolute, nargs=2)
    parser.add_argument("--category-column", default="category")
    parser.add_argument("--steps", nargs="+", default=STEPS)
    parser.add_argument("--rows", type=int, help="Take only so many of the catalog's.")
    parser.add_argument("--launcher", default="spark-submit", choices=["spark-submit", "python"])
    args = parser.parse_args()
    checkouts = [
        (absolute(__file__).parents[1], args.model),
        *([args.beside] if args.beside else []),
    ]
    search_path = os.environ.get("PYTHONPATH", "")

    # Spark's workers would import avepipe from the working folder.
    with tempfile.TemporaryDirectory() as scratch, chdir(scratch):
        rows = pd.read_parquet(args.catalog, columns=["product_id", args.category_column, "title"])
        rows = rows.rename(columns={args.category_column: "category"})[: args.rows]
        rows.to_parquet(Path(scratch, "catalog.parquet"), row_group_size=100_000)
        rows.loc[rows.index[::100], "title"] += " NEW"
        rows.to_parquet(Path(scratch, "edited.parquet"), row_group_size=100_000)
        for step in args.steps:
            for number, (checkout, model) in enumerate(checkouts):
                (folder := Path(scratch, str(number))).mkdir(exist_ok=True)
                job, *flags = command(step, model, folder)
                os.environ["PYTHONPATH"] = os.pathsep.join([str(checkout), search_path])
                cost = measure([args.launcher, checkout / "jobs" / f"{job}.py", *flags])
                print(f"{step}, {checkout.name}: {cost}", flush=True)
                if step == "1%":
                    print(f"  it replaced these files: {replaced_files(folder / 'warehouse')}")


if __name__ == "__main__":
    main()
