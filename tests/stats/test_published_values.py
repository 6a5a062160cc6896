"""Published results, with the figures behind them. A space parts the rows, and a comma the columns."""

import numpy as np
import polars as pl
import pytest

import vintagelab
from vintagelab.stats.auc import auc, delong_covariance
from vintagelab.stats.ranking import critical_difference
from vintagelab.stats.significance import normal_test

# Demsar (2006), table 6: four variants of C4.5 on 14 data sets, as he ranks them and as his AUCs do.
DEMSAR_RANKS = """
4,3,2,1  1,2,3,4  4,1,2,3  4,1,3,2  4,2,3,1  1,2.5,4,2.5  3,2,4,1  2.5,2.5,4,1  4,3,2,1  2.5,2.5,2.5,2.5
4,2.5,1,2.5  3,2,4,1  4,1,2,3  3,1,4,2
"""
DEMSAR_RANKS_FROM_AUCS = """
4,3,2,1  1,2,3,4  4,1,2,3  4,1,3,2  4,2,3,1  1,2.5,4,2.5  3,2,4,1  2.5,2.5,4,1  4,3,2,1  2.5,2.5,2.5,2.5
4,2.5,1,2.5  3,2,4,1  4,1,2.5,2.5  3,1,4,2
"""
# Garcia and Herrera (2008): the ranks of C4.5, 1-NN, naive Bayes, a kernel method and CN2 on 30 data sets.
GARCIA_RANKS = """
3,4,2,5,1  2,4,1,5,3  1,4,2,5,3  1,3,4,5,2  3,2,4,1,5  1,5,2,4,3  1,3,4.5,2,4.5  2,4,1,5,3  3,2,1,5,4
2,4,1,5,3  4,1,2,5,3  1,4,2.5,5,2.5  2,3,1,5,4  2,4,1,5,3  2,1,3,5,4  3,4,1,5,2  1.5,5,3,4,1.5  3,5,2,1,4
3,2,4,1,5  2,4,1,5,3  2,4,1,5,3  1,2,4,5,3  1,2,5,3,4  2,1,4,5,3  4,2,1,5,3  3,4,1,5,2  2.5,2.5,1,5,4
1,3,2,5,4  2,4,1,5,3  2,5,3,4,1
"""
# Turck et al. (2010), pROC's aSAH: WFNS, S100B and NDKA of the patients with a poor and with a good outcome.
POOR = """
3,0.13,17.4  2,0.1,12.75  4,0.16,13.2  5,0.12,15.96  5,0.44,5.18  5,0.71,8.9  5,0.49,11.6  2,0.07,32.37
5,0.33,54.82  2,0.09,32.41  1,0.07,40.34  2,0.41,9.85  5,0.35,14.04  4,0.48,21.93  4,0.96,7.42  2,0.25,8.38
5,0.86,13.56  5,0.52,3.87  5,2.07,419.19  2,0.07,21.22  5,0.77,10.4  2,0.3,11.09  5,0.03,12.22  2,0.09,13.67
4,0.23,22.63  5,0.7,12.9  4,0.27,21.57  4,0.71,8.23  1,0.08,72.57  4,0.26,15.54  4,0.13,5.19  2,0.1,9.63
2,0.11,21.48  5,0.22,5.37  5,0.56,9.57  2,0.14,34.06  2,0.58,11.72  5,0.32,14.26  5,0.82,47.61  5,0.74,11.67
5,0.44,15.89
"""
GOOD = """
1,0.13,3.01  1,0.14,8.54  1,0.1,8.09  1,0.04,10.42  5,0.47,6  1,0.18,15.54  2,0.1,6.01  2,0.1,17.86
1,0.04,13.41  2,0.08,20.75  2,0.04,16.11  1,0.09,49.94  1,0.11,9.47  1,0.07,6.29  2,0.17,12.53  1,0.07,6.54
2,0.11,6.3  1,0.13,80.3  1,0.19,12.8  3,0.05,9.8  4,0.16,9.81  1,0.14,18.21  4,0.34,5.03  1,0.09,8.02
5,0.5,6.59  5,0.46,9.63  1,0.16,13.12  1,0.07,7.96  2,0.43,14.34  4,0.45,41.43  1,0.11,7.63  1,0.08,7.06
2,0.09,12.59  2,0.08,9.44  1,0.06,7.66  2,0.13,12.98  1,0.1,27.19  2,0.14,22.27  2,0.15,9.95  1,0.06,11.73
1,0.05,58.83  1,0.09,6.39  1,0.04,17.21  2,0.09,9.7  1,0.08,10.51  2,0.16,10.6  1,0.09,14.57  1,0.08,4.61
3,0.33,17.3  2,0.11,12.71  4,0.28,9.44  2,0.07,11.07  1,0.1,19.46  4,0.32,10.83  1,0.07,11.97  1,0.05,7.75
5,0.24,9.83  4,0.38,10.55  2,0.1,28.49  2,0.15,8.53  1,0.08,12.57  1,0.14,12.9  1,0.1,46.83  3,0.07,11.68
1,0.04,12.67  2,0.19,9.01  2,0.15,24.58  4,0.47,10.33  4,0.17,13.87  1,0.15,22.43  1,0.5,6.79  1,0.48,13.45
"""


def matrix(text):
    return np.array([row.split(",") for row in text.split()], float)


def compared(ranks):
    rows = [(at, str(at), f"m{model}", -rank) for (at, model), rank in np.ndenumerate(matrix(ranks))]
    return vintagelab.compare(pl.DataFrame(rows, ["train", "period", "model", "auc"], orient="row"))


def statistic(comparison, test, column="statistic"):
    return comparison.omnibus.filter(test=test)[column].item()


def test_demsars_values():
    found = compared(DEMSAR_RANKS)
    tests = ("friedman_uncorrected", "iman_davenport", "nemenyi")
    assert [round(statistic(found, test), 2) for test in tests] == [9.28, 3.69, 1.25]
    assert round(critical_difference(14, 4, alpha=0.1), 2) == 1.12
    assert found.pairs["rank_z"][:3].to_list() == pytest.approx([2.342, 0.512, 2.416], abs=1e-3)
    assert statistic(compared(DEMSAR_RANKS_FROM_AUCS), "friedman") == pytest.approx(10.952, abs=1e-3)


def test_garcia_and_herreras_values():
    found = compared(GARCIA_RANKS)
    assert statistic(found, "iman_davenport") == pytest.approx(14.309, abs=1e-3)
    assert statistic(found, "iman_davenport", "p_value") == pytest.approx(1.593e-9, rel=1e-3)
    published = [0.004848763, 0.8064959, 4.486991e-08, 0.012763008]
    assert found.pairs["p_rank"][:4].to_list() == pytest.approx(published, rel=1e-6)


@pytest.mark.parametrize(
    ("markers", "p"),
    [([0, 1], 0.0271757822291882), ([0, 2], 0.00514557970691098), ([2, 1], 0.164295175223054)],
)
def test_delongs_test_meets_procs_values(markers, p):
    outcome = np.repeat([1, 0], [len(matrix(POOR)), len(matrix(GOOD))])
    first, second = matrix(POOR + GOOD).T[markers]
    covariance = delong_covariance(outcome, [first, second], np.arange(len(outcome)))
    difference = auc(outcome, first) - auc(outcome, second)
    assert normal_test(difference, np.array([1, -1]) @ covariance @ [1, -1]).p == pytest.approx(p, rel=1e-9)
