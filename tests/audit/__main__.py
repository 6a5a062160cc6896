"""Runs whole studies on worlds with a known answer, and prints each question's false-claim rate and power.

make audit ARGS="--only level --studies 200"
"""

import argparse
import sys
import time
from collections import Counter

from audit.world import COVERAGE, MOST_FALSE, every_world, tally
from joblib import Parallel, delayed


def tally_named(name, seeds):
    return tally(next(world for world in every_world() if world.name == name), seeds)


def rows(world, total, studies):
    """Each line of the table, and whether it passes."""
    for question in (*world.false, *(world.true or ())):
        yes = total[question, "yes"] / studies
        is_false = question in world.false
        passes = yes <= MOST_FALSE or world.is_hopeless if is_false else yes >= world.true[question]
        truth = "false" if is_false else "true"
        no = total[question, "no"] / studies
        yield f"| {world.name} | `{question}` | {truth} | {studies:,} | {yes:.1%} | {no:.0%} |", passes
    for name in (key for key in total if isinstance(key, str)):
        held = total[name] / studies
        yield f"| {world.name} | {name} | | {studies:,} | {held:.1%} | |", COVERAGE[0] <= held <= COVERAGE[1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--only", nargs="*", default=[""], help="worlds whose name or question holds one of these"
    )
    parser.add_argument("--studies", type=int, help="at most this many for each world")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    print("| world | question | truth | studies | says yes | says no |\n|---|---|---|---|---|---|")
    failed = []
    with Parallel(options.jobs) as parallel:
        for world in every_world():
            described = " ".join([world.name, *world.false, *(world.true or ())])
            if not any(word in described for word in options.only):
                continue
            started = time.perf_counter()
            studies = min(world.studies, options.studies or world.studies)
            shares = (range(at, studies, options.jobs) for at in range(options.jobs))
            total = Counter()
            for part in parallel(delayed(tally_named)(world.name, seeds) for seeds in shares):
                total.update(part)
            for line, passes in rows(world, total, studies):
                print(line, flush=True)
                failed += [] if passes else [line]
            print(f"({time.perf_counter() - started:.0f} s)", file=sys.stderr)
    sys.exit("\n".join(["These miss their limits:", *failed]) if failed else 0)


if __name__ == "__main__":
    main()
