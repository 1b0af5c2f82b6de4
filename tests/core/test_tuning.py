import json
from dataclasses import replace

import numpy as np
import pytest

from hdabench import Split
from hdabench.evaluation import Evaluator
from hdabench.store import Store
from hdabench.tuning import Grid, search_grid, search_tpe, validation_folds
from tests.support import Blobs, Ridge

ROWS = np.arange(120)
LABELED = ROWS[ROWS % 40 < 4]
TEST = np.setdiff1d(ROWS, LABELED)


class OneSplit(Blobs):
    """A fixed split, whose test labels can be scrambled while all else stays the same."""

    tasks = ["other:narrow"]

    def __init__(self, scramble=None):
        self.scramble = scramble

    def load(self, domain):
        loaded = super().load(domain)
        y = loaded.y.copy()
        if domain == "narrow" and self.scramble is not None:
            y[TEST] = np.random.default_rng(self.scramble).permutation(y[TEST])
        return replace(loaded, y=y)

    def published_splits(self, source, target):
        return [Split(ROWS[::2], LABELED, TEST)]


def chosen(frame):
    return [(params["alpha"], params["columns"]) for params in map(json.loads, frame.params)]


def studies(store):
    opened = Store(store)
    runs = opened.search("tags.`hdabench.kind` = 'study'")
    return [json.loads(opened.read_file(run.info.run_id, "trials.json")) for run in runs]


@pytest.mark.parametrize("trials", [None, 8])
@pytest.mark.parametrize("rule", ["none", "paper", "split", "oracle"])
def test_only_the_oracle_notices_scrambled_test_labels(run, store, rule, trials):
    options = {"tune": rule, "trials": trials if rule != "none" else None, "splits": 1}
    frames = [run([Ridge()], dataset=OneSplit(seed), **options) for seed in (None, 1, 2)]
    assert frames[0].accuracy[0] != frames[1].accuracy[0]
    assert (len({chosen(frame)[0] for frame in frames}) > 1) == (rule == "oracle")
    tables = {json.dumps(table) for table in studies(store)}
    assert len(tables) == {"none": 0, "oracle": 3}.get(rule, 1)
    assert set(frames[0].tune) == {rule}


def test_paper_chooses_once_and_split_every_time(run, store):
    paper = run([Ridge()], tune="paper", splits=4, tasks="wide:narrow,other:narrow")
    [table] = studies(store)
    assert len(table["data"]) == 12 and len(set(chosen(paper))) == 1
    split = run([Ridge()], tune="split", splits=4)
    assert len(studies(store)) == 5 and len(set(chosen(split))) > 1
    assert chosen(split)[0] == chosen(paper)[0]


def test_the_oracle_is_the_best_grid_point_and_set_parameters_stay(run):
    oracle = run([Ridge()], tune="oracle", splits=1, params={"Ridge": {"columns": 4}})
    sweep = {"name": Ridge(columns=4), "sweep": {"alpha": Ridge.grid["alpha"]}}
    assert oracle.accuracy[0] == run([sweep], splits=1).accuracy.max()
    assert chosen(oracle)[0][1] == 4


@pytest.mark.parametrize("trials", [None, 9])
def test_an_interrupted_search_resumes_to_the_same_choice(run, monkeypatch, trials):
    fits, stop_at, fit = [], [None], Evaluator._run

    def counted(self, cell, job):
        if len(fits) == stop_at[0]:
            raise KeyboardInterrupt
        fits.append(job)
        return fit(self, cell, job)

    monkeypatch.setattr(Evaluator, "_run", counted)
    options = {"tune": "paper", "trials": trials, "splits": 1}
    whole = run([Ridge()], experiment="whole", **options)
    needed, stop_at[0] = len(fits), len(fits) + 10
    with pytest.raises(KeyboardInterrupt):
        run([Ridge()], **options)
    stop_at[0] = None
    assert chosen(run([Ridge()], **options)) == chosen(whole)
    assert len(fits) == 2 * needed


def test_failing_grid_points_are_passed_over(run):
    class Picky(Ridge):
        works_at: int = 2

        def fit_predict(self, problem):
            assert self.columns == self.works_at, "wrong width"
            return super().fit_predict(problem)

    frame = run({"some": Picky(), "none": Picky(works_at=0)}, tune="split", splits=1)
    assert list(frame.status) == ["ok", "failed"] and "wrong width" in frame.reason[1]
    assert chosen(frame)[0][1] == 2


def test_ties_go_toward_the_defaults():
    grid = Grid({"a": [1, 2, 3, 4, 5], "b": ["x", "y"]}, {"a": 4, "b": "y"})
    assert grid.best(search_grid(grid, lambda *_: 0.5, 3, 2)) == (3, 1)
    assert grid.best(search_grid(grid, lambda point, _: point[0] < 2, 3, 2)) == (1, 1)


def test_tpe_spends_its_budget_on_distinct_points_prunes_and_improves():
    grid = Grid({"a": range(10), "b": range(10), "c": "xy"}, {"a": 0, "b": 0, "c": "x"})
    calls = []

    def score(point, fold):
        calls.append(point)
        return -abs(point[0] - 7) - abs(point[1] - 6)

    means = search_tpe(grid, score, 3, 40, seed=0)
    assert calls[0] == grid.default and len(set(calls)) == 40 and len(calls) < 120
    assert max(means.values()) >= -1


def test_folds_are_stratified_and_cover_every_row():
    codes = np.random.default_rng(0).permutation(np.repeat([0, 1, 2], [3, 4, 7]))
    folds = validation_folds(codes)
    assert sorted(np.concatenate(folds)) == list(range(14))
    assert all(set(codes[fold]) == {0, 1, 2} for fold in folds)
