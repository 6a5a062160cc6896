"""How each model's chance of the competing exit compares with what happened."""

import numpy as np

from vintagelab.analyses.cell import Cell
from vintagelab.stats.auc import auc
from vintagelab.tables import Tables, table


def measure(cell: Cell) -> Tables:
    test = cell.test.labelled
    if not len(test.rows):
        return {}
    outcome = test.rows["competing"].to_numpy()
    rows = (
        {
            "model": model,
            "loans": len(outcome),
            "events": int(outcome.sum()),
            "predicted": np.average(score, weights=test.weights),
            "observed": np.average(outcome, weights=test.weights),
            "auc": auc(outcome, score, test.weights) if outcome.min() < outcome.max() else np.nan,
            "largest_sum": (score + test.scores[model]).max(),
        }
        for model, score in test.competing_scores.items()
    )
    return cell.label({"competing": table(rows)})
