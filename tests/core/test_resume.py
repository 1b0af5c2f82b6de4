import errno
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from hdabench import InputError
from hdabench.fingerprint import CodeHash
from hdabench.store import Store
from tests.support import Blobs, Ridge

METHOD_FILE = """
import hdabench
from {helper} import pick

class Constant(hdabench.Method):
    def fit_predict(self, problem):
        return [problem.classes[pick() + {offset}]] * len(problem.X_unlabeled)
"""


def finished(store):
    return list(Store(store).search("attributes.status = 'FINISHED'"))


def test_only_what_is_missing_is_fitted(run, events, store):
    first = run([Ridge()])
    assert len(events.take()) == 2
    assert run([Ridge()]).equals(first) and not events.take()
    run([Ridge(), "svm_t"], splits=3)
    fitted = {(result.method, result.split) for result in events.take()}
    assert fitted == {("Ridge", 2), ("svm_t", 0), ("svm_t", 1), ("svm_t", 2)}
    run([Ridge()], force=True)
    assert len(events.take()) == 2 and len(finished(store)) == 6


def test_a_failed_fit_is_tried_again(run, tmp_path, store):
    class Flaky(Ridge):
        flag: str = ""

        def fit_predict(self, problem):
            assert Path(self.flag).exists()
            return super().fit_predict(problem)

    method = Flaky(flag=str(tmp_path / "flag"))
    assert set(run([method]).status) == {"failed"}
    (tmp_path / "flag").touch()
    assert set(run([method]).status) == {"ok"}
    assert [r.info.status for r in Store(store).search("")] == ["FINISHED"] * 2


def test_the_report_follows_the_last_command(run, events, store):
    def current_alphas():
        return [result.params["alpha"] for result in Store(store).current_results()]

    run([Ridge(alpha=5.0)], splits=3)
    run([Ridge(alpha=7.0)], splits=2)
    assert len(events.take()) == 5 and current_alphas() == [7, 7]
    run([Ridge(alpha=5.0)], splits=3)
    assert not events.take() and current_alphas() == [5, 5, 5]


def test_changed_data_or_preprocessing_is_refitted(run, events, store):
    dataset = Blobs()
    run([Ridge(), "svm_t"], dataset=dataset)
    dataset.load = lambda name: replace(Blobs().load(name), X=Blobs().load(name).X + 1)
    events.take()
    run([Ridge()], dataset=dataset)
    assert len(events.take()) == 2
    assert {result.method for result in Store(store).current_results()} == {"Ridge"}
    run([Ridge()], dataset=dataset, preprocess="sqrt")
    assert len(events.take()) == 2 and len(Store(store).current_results()) == 4


def test_edited_code_is_refitted_and_so_is_an_edited_helper(run, events, tmp_path):
    def predicted(offset, pick):
        (tmp_path / "mine.py").write_text(METHOD_FILE.format(helper="my_helper", offset=offset))
        (tmp_path / "my_helper.py").write_text(f"def pick(): return {pick}")
        run(f"{tmp_path / 'mine.py'}:Constant", splits=1, own_workers=True)
        return [result.predictions.y_pred[0] for result in events.take()]

    assert predicted(0, "0") == ["ant"]
    assert predicted(0, "0") == []
    assert predicted(1, "0") == ["bee"]
    assert predicted(1, "0 + 1") == ["cat"]


def test_notebook_code_is_hashed_with_the_globals_that_it_uses():
    def notebook(scale, body):
        cell = {"__name__": "__main__"}
        exec(
            f"import hdabench\nSCALE = {scale}\ndef helper(): return SCALE * {body}\n"
            "class Mine(hdabench.Method):\n"
            "    k: int = 1\n"
            "    def fit_predict(self, problem): return [helper() for _ in problem]",
            cell,
        )
        return CodeHash(cell["Mine"]()).value

    assert notebook(1, 2) == notebook(1, 2)
    assert len({notebook(1, 2), notebook(3, 2), notebook(1, 3)}) == 3


def test_a_full_disk_leaves_no_run_that_counts(run, store, events, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    run([Ridge()], splits=1)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="No space left"):
        patch.setattr(Store, "write_file", full)
        run([Ridge()], splits=2)
    assert [result.split for result in Store(store).current_results()] == [0]
    events.take()
    run([Ridge()], splits=2)
    assert [result.split for result in events.take()] == [1] and len(finished(store)) == 2


def test_a_moved_store_opens_whole(run, store, tmp_path):
    frame = run([Ridge()])
    moved = Store(shutil.move(store, tmp_path / "else where"))
    assert len(moved.predictions(moved.current_results()[0]).rows) == 87
    assert [file.path for file in moved.client.list_artifacts(frame.run_id[0])] == [
        "predictions.json"
    ]
    assert not store.exists()


def test_unusable_stores_are_explained(store, tmp_path):
    opened = Store(store, "gone")
    opened.client.delete_experiment(opened.experiment_id)
    with pytest.raises(InputError, match="was deleted"):
        Store(store, "gone")
    with pytest.raises(InputError, match="no store"):
        Store(tmp_path / "absent", create=False)
    with pytest.raises(InputError, match="Did you mean 'hdabench'"):
        Store(store, "hdabnch", create=False)
