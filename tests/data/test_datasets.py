import hashlib
import io
import tarfile
import zipfile
from dataclasses import replace

import numpy as np
import pytest
from scipy.io import savemat
from sklearn.decomposition import PCA

from hdabench import InputError, RemoteFile, load_dataset
from hdabench.protocol import benchmark_problems
from hdabench_plugins.datasets import nus_imagenet, office_caltech, reuters
from hdabench_plugins.datasets.digits import gradient_histograms


@pytest.fixture
def local_files(data_folder, monkeypatch):
    """The real files that are at hand. None is downloaded."""
    monkeypatch.setattr(RemoteFile, "_download", lambda file, _: pytest.skip(f"no {file.name}"))


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("digits", 1), ("mfeat", 12), ("nus-imagenet", 1), ("office-caltech", 6), ("office31", 1),
        ("office-caltech-wb", 16), ("reuters", 20), ("reuters-1200", 20), ("reuters-600", 20),
    ],
)  # fmt: skip
def test_default_tasks_name_domains(name, count):
    dataset = load_dataset(name)
    assert len(set(dataset.tasks)) == count
    assert {domain for task in dataset.tasks for domain in task.split(":")} <= set(dataset.domains)
    assert len(dataset.__doc__.splitlines()[0]) < 70


def test_a_ramp_votes_for_its_own_direction():
    ramp = np.tile(np.arange(8.0), (8, 1))
    cells = gradient_histograms(np.array([ramp, ramp.T, -ramp])).reshape(3, 9, 8)
    np.testing.assert_allclose(cells, 16 * np.eye(8)[[0, 2, 4], None].repeat(9, 1), atol=1e-12)


def test_digits_is_offline():
    [(problem, y_test)] = benchmark_problems("digits", "pixels:gradients", splits=1)
    shapes = problem.X_source.shape, problem.X_target.shape, problem.X_unlabeled.shape
    assert shapes == ((200, 64), (30, 72), (400, 72))


@pytest.mark.parametrize(
    ("name", "task", "source", "target", "tested"),
    [
        ("office-caltech", "webcam-decaf6:dslr-surf", (200, 4096), (30, 800), 127),
        ("office-caltech", "dslr-caffenet:caltech-surf", (50, 4096), (30, 800), 1093),
        ("office-caltech", "amazon-googlenet:amazon-surf", (200, 1024), (30, 800), 928),
        ("office-caltech", "dslr-googlenet:webcam-googlenet", (50, 1024), (30, 1024), 265),
        ("office-caltech", "webcam-decaf6:webcam-surf", (200, 4096), (30, 800), 265),
        ("office-caltech-wb", "dslr-surf:webcam-decaf6", (147, 800), (30, 4096), 265),
        ("office-caltech-wb", "caltech-surf:dslr-decaf6", (200, 800), (30, 4096), 127),
        ("office31", "amazon:dslr", (620, 800), (93, 600), 405),
        ("office31", "dslr:amazon", (155, 600), (93, 800), 2720),
        ("mfeat", "kar:pix", (200, 64), (30, 240), 1770),
        pytest.param("reuters-1200", "en:it", (600, 233), (60, 232), 540, marks=pytest.mark.slow),
        ("reuters-600", "en:sp", (240, 219), (60, 193), 300),
    ],
)
def test_real_tasks(local_files, name, task, source, target, tested):
    [(problem, y_test)] = benchmark_problems(name, task, splits=1)
    assert (problem.X_source.shape, problem.X_target.shape, len(y_test)) == (source, target, tested)
    assert len(set(np.bincount(problem.target_codes))) == 1


def test_real_labels_and_orientation(local_files):
    assert np.sum(load_dataset("office-caltech").load("webcam-surf").y == "bike") == 21
    assert load_dataset("nus-imagenet").load("nus").X.shape == (800, 64)


@pytest.mark.parametrize(
    ("module", "name", "domain", "variables"),
    [
        (office_caltech, "office-caltech", "amazon-decaf6", lambda X, y: {"feas": X, "labels": y}),
        (nus_imagenet, "nus-imagenet", "imagenet", lambda X, y: {"data": X.T, "label": y.T}),
    ],
)
def test_a_domain_fetches_only_its_own_file(server, monkeypatch, module, name, domain, variables):
    X, y = np.arange(12.0).reshape(4, 3), np.array([[1], [1], [2], [2]])
    savemat(server.folder / "small.mat", variables(X, y))
    check = f"sha256:{hashlib.sha256((server.folder / 'small.mat').read_bytes()).hexdigest()}"
    served = replace(module.FILES[domain], url=f"{server.url}/small.mat", check=check)
    monkeypatch.setattr(module, "FILES", {domain: served})
    loaded = load_dataset(name).load(domain)
    assert np.array_equal(loaded.X, X)
    assert loaded.y[0] == loaded.y[1] != loaded.y[2]
    assert server.requests == ["/small.mat"]


LABELS = np.array(reuters.CLASSES * 3)


def documents(seed):
    """Negative values, an empty document and an unused last word, as the real files may have."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(len(LABELS), 9)).round(3) * (rng.random((len(LABELS), 9)) < 0.5)
    X[4] = X[:, -1] = 0
    return X


def index_file(X):
    return "".join(
        f"{label} {' '.join(f'{i + 1}:{row[i]}' for i in np.flatnonzero(row))}\n"
        for label, row in zip(LABELS, X, strict=False)
    )


def write_archive(path, members):
    inner = io.BytesIO()
    with tarfile.open(fileobj=inner, mode="w:bz2") as tar:
        for name, text in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    with zipfile.ZipFile(path, "w") as outer:
        outer.writestr("rcv1rcv2aminigoutte.tar.bz2", inner.getvalue())


@pytest.fixture
def members(server, monkeypatch):
    monkeypatch.setattr(reuters, "ARCHIVE", replace(reuters.ARCHIVE, url=f"{server.url}/r.zip"))
    monkeypatch.setattr(reuters, "SHAPES", {"en": (18, 9), "sp": (18, 9)})
    return {
        f"rcv1rcv2aminigoutte/{name}": index_file(documents(seed))
        for seed, name in enumerate(["EN/Index_EN-EN", "SP/Index_SP-SP", "SP/Index_EN-SP"])
    }


def assert_reduction_of(domain, X):
    np.testing.assert_allclose(abs(domain.X), abs(PCA(0.6).fit_transform(X)), atol=1e-5)
    assert np.array_equal(domain.y, LABELS)


def test_reuters_is_reduced_once_for_each_content(server, members, monkeypatch):
    write_archive(server.folder / "r.zip", members)
    assert_reduction_of(load_dataset("reuters").load("sp"), documents(1))
    with monkeypatch.context() as patch:
        patch.setattr(reuters, "principal_components", None)
        patch.setattr(reuters, "_read_index", None)
        assert_reduction_of(load_dataset("reuters").load("sp"), documents(1))
    members["rcv1rcv2aminigoutte/SP/Index_SP-SP"] = index_file(documents(7))
    write_archive(server.data / "reuters" / "reuters.zip", members)
    assert_reduction_of(load_dataset("reuters").load("sp"), documents(7))
    assert server.requests == ["/r.zip"]


def test_the_archive_is_never_extracted(server, members, tmp_path):
    strays = dict.fromkeys(["../stray", str(tmp_path / "stray")], "text")
    write_archive(server.folder / "r.zip", strays | members)
    assert_reduction_of(load_dataset("reuters").load("en"), documents(0))
    assert not list(tmp_path.rglob("stray"))


@pytest.mark.parametrize(
    ("spanish", "cause"),
    [
        (None, "has no Index_SP-SP"),
        (index_file(documents(1)[:12]), "has 12 documents"),
        (index_file(np.ones((18, 10))), "10 features"),
    ],
    ids=["absent", "short", "wide"],
)
def test_reuters_counts_are_checked(server, members, spanish, cause):
    members["rcv1rcv2aminigoutte/SP/Index_SP-SP"] = spanish
    write_archive(server.folder / "r.zip", {name: text for name, text in members.items() if text})
    with pytest.raises(InputError, match=f"not the published Reuters collection.*{cause}"):
        load_dataset("reuters").load("en")


def test_a_web_page_is_not_kept_as_the_archive(server, members):
    (server.folder / "r.zip").write_text("<html>Please sign in</html>")
    with pytest.raises(InputError, match="failed its check"):
        load_dataset("reuters").load("en")
    assert not list((server.data / "reuters").iterdir())
