"""What an estimator warns of reaches the report."""

from helpers import loans, run, table_study


def test_an_estimator_that_does_not_converge_says_so_on_a_rerun_too():
    models = {
        "fine": {"kind": "logistic"},
        "ours": {"kind": "logistic", "params": {"max_iter": 1}},
        "network": {"kind": "neural_network", "params": {"max_iter": 2}},
        "theirs": {"kind": "sklearn.linear_model.LogisticRegression", "params": {"max_iter": 1}},
    }
    for _ in range(2):
        notes = run(table_study(models, holdout={"repeats": 4}), loans([2000], 300)).notes
        texts = notes.filter(topic="convergence", level="warning")["text"]
        assert sorted(text.split(" did not converge on split")[0] for text in texts) == [
            "network",
            "ours",
            "theirs",
        ]


def test_any_other_warning_is_a_note():
    models = {"old": {"kind": "sklearn.linear_model.LogisticRegression", "params": {"n_jobs": 2}}}
    notes = run(table_study(models, holdout={"repeats": 1}), loans([2000], 300)).notes
    assert "n_jobs" in notes.filter(topic="estimator warning")["text"].item()
