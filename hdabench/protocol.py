"""Which rows a method sees: a task's domains, its splits and their preprocessing."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from scipy import sparse

from hdabench.dataset import Dataset, Domain, Split
from hdabench.errors import InputError, describe, unknown
from hdabench.fingerprint import digest, module_hash, seed_from
from hdabench.preprocessing import preprocess, require_preprocessing
from hdabench.problem import Problem, as_matrix, require_same_classes
from hdabench.result import Protocol


class LoadedDomain:
    """A checked domain, with its classes, its hash and its preprocessed matrices."""

    def __init__(self, domain: Domain, name: str) -> None:
        self.name, self.objects = name, domain.objects
        self.X = domain.X if sparse.issparse(domain.X) else as_matrix(domain.X, name)
        self.y = np.array(np.ravel(domain.y).tolist())
        if self.X.shape[0] != len(self.y):
            raise InputError(
                f"{name} has {self.X.shape[0]} rows and {len(self.y)} labels. Give one label a row."
            )
        self.classes, self.codes = np.unique(self.y, return_inverse=True)
        self.counts = np.bincount(self.codes)
        self.hash = digest(self.X, self.y.tolist(), self.objects)
        self._prepared: dict[str, Any] = {}

    def prepared(self, preprocessing: str) -> Any:
        if preprocessing not in self._prepared:
            self._prepared[preprocessing] = preprocess(self.X, preprocessing)
        return self._prepared[preprocessing]


class LoadedDataset:
    """A dataset plugin whose domains are each read once, when a task first needs them."""

    def __init__(self, dataset: Dataset, name: str) -> None:
        self.plugin, self.name = dataset, name
        self._domains: dict[str, LoadedDomain] = {}

    def domain_names(self, task: str) -> tuple[str, str]:
        source, colon, target = task.partition(":")
        if not colon:
            example = next(iter(self.plugin.tasks), "SOURCE:TARGET")
            raise InputError(f"Unknown task {task!r}. Did you mean SOURCE:TARGET, as in {example}?")
        for name in (source, target):
            if name not in self.plugin.domains:
                raise unknown(f"{self.name} domain", name, self.plugin.domains)
        return source, target

    def domain(self, name: str) -> LoadedDomain:
        if name not in self._domains:
            try:
                self._domains[name] = LoadedDomain(self.plugin.load(name), name)
            except InputError:
                raise
            except Exception as error:
                raise InputError(
                    f"The dataset {self.name} cannot load {name!r} ({describe(error)}). "
                    "Check its files, or fix its plugin."
                ) from error
        return self._domains[name]


class Task:
    """A source and a target domain under one protocol. Options left out take the dataset's."""

    def __init__(self, dataset: LoadedDataset, name: str, **options: Any) -> None:
        names = dataset.domain_names(name)
        defaults = Protocol(*dataset.plugin.label_counts(*names), dataset.plugin.test_rows)
        given = {option: value for option, value in options.items() if value is not None}
        self.protocol = replace(defaults, **given)
        require_preprocessing(self.protocol.preprocess)
        self.dataset, self.name = dataset.name, name
        self.source, self.target = map(dataset.domain, names)
        require_same_classes(self.source.classes, self.target.classes, *names)
        self.classes = self.source.classes
        if len(self.classes) < 2:
            raise InputError(f"{name} has one class. A task needs at least two.")
        self._aligned = self.source is self.target or (
            self.source.objects is not None and self.source.objects == self.target.objects
        )
        if self._aligned and not np.array_equal(self.source.codes, self.target.codes):
            raise InputError(
                f"The domains of {name} claim to describe the same objects, but their labels "
                "differ row by row. Fix `objects` in the dataset plugin."
            )
        if not self._aligned:
            self.protocol = replace(self.protocol, pairs=0)
        self._disjoint = self._aligned and (dataset.plugin.disjoint or self.source is self.target)
        self._published = dataset.plugin.published_splits(*names)
        if self._published is None:
            self._require_enough_rows()
        elif replace(self.protocol, preprocess="unit", seed=0) != defaults:
            raise InputError(
                f"{self.dataset} has published splits, so its numbers of labels, test rows and "
                "pairs are fixed. Leave those options out, or choose another dataset."
            )

    @cached_property
    def data_hash(self) -> str:
        steps = ["preprocessing", *(["pca"] if self.protocol.preprocess == "pca" else [])]
        code = [module_hash(f"hdabench.{step}") for step in steps]
        return digest(self.source.hash, self.target.hash, self._disjoint, code)

    def seed(self, index: int, purpose: str) -> int:
        return seed_from(self.protocol.seed, self.name, index, purpose)

    def split(self, index: int) -> Split:
        """The rows of one split, shuffled. More target labels extend the same draw."""
        rng = np.random.default_rng(self.seed(index, "split"))
        if self._published is not None and index >= len(self._published):
            count = len(self._published)
            raise InputError(f"{self.dataset} has {count} published splits. Use --splits {count}.")
        drawn = self._draw(rng) if self._published is None else self._published[index]
        return Split(*map(rng.permutation, (drawn.source, drawn.labeled, drawn.test, drawn.pairs)))

    def overlap(self, split: Split) -> int:
        """How many test rows describe an object that is also a source row."""
        return int(self._among(split.source)[split.test].sum()) if self._aligned else 0

    def matrices(self) -> tuple[Any, Any]:
        step = self.protocol.preprocess
        return self.source.prepared(step), self.target.prepared(step)

    def sample(self, split: Split) -> "Sample":
        y_source = self.classes[self.source.codes[split.source]]
        return Sample(split, y_source, self.classes[self.target.codes[split.labeled]])

    def _draw(self, rng: np.random.Generator) -> Split:
        protocol, codes = self.protocol, self.target.codes
        order = rng.permutation(len(self.source.codes))
        source = order[_first_of_each(self.source.codes[order], protocol.source_labels)]
        rest = rng.permutation(len(codes))
        if self._disjoint:
            rest = rest[~self._among(source)[rest]]
        chosen = _first_of_each(codes[rest], protocol.target_labels)
        labeled, rest = rest[chosen], rest[~chosen]
        pairs, test = rest[: protocol.pairs], rest[protocol.pairs :]
        if protocol.test_rows is not None:
            test = test[_first_of_each(codes[test], protocol.test_rows)]
        return Split(source, labeled, test, pairs)

    def _among(self, rows: np.ndarray) -> np.ndarray:
        """For each object of aligned domains, whether it is one of `rows`."""
        return np.bincount(rows, minlength=len(self.target.codes)) > 0

    def _require_enough_rows(self) -> None:
        protocol = self.protocol
        taken = protocol.target_labels + (protocol.source_labels if self._disjoint else 0)
        flags = "--source-labels or --target-labels" if self._disjoint else "--target-labels"
        for domain, needed, purpose, flag in [
            (self.source, protocol.source_labels, "labels", "--source-labels"),
            (self.target, taken + 1, f"rows ({taken} labelled and one to test)", flags),
        ]:
            smallest = domain.counts.argmin()
            if domain.counts[smallest] < needed:
                raise InputError(
                    f"Class {domain.classes[smallest].item()!r} of {domain.name} has "
                    f"{domain.counts[smallest]} rows, too few for {needed} {purpose}. Lower {flag}."
                )
        left = len(self.target.codes) - taken * len(self.classes)
        if protocol.pairs >= left:
            raise InputError(
                f"{self.name} has {left} rows left for pairs and tests, too few for "
                f"{protocol.pairs} pairs. Lower --pairs."
            )


@dataclass(frozen=True, eq=False)
class Sample:
    """What a worker learns of a split: its rows, and every label but the test rows'."""

    split: Split
    y_source: np.ndarray
    y_target: np.ndarray

    def problem(self, source: Any, target: Any) -> Problem:
        """The problem that these rows of two preprocessed domains pose."""
        rows = self.split
        return Problem(
            source[rows.source],
            self.y_source,
            target[rows.labeled],
            self.y_target,
            target[rows.test],
            source[rows.pairs],
            target[rows.pairs],
        )


def _first_of_each(codes: np.ndarray, count: int) -> np.ndarray:
    """A mask of the first `count` entries of each class."""
    sizes = np.bincount(codes)
    order = np.argsort(codes.astype(np.min_scalar_type(len(sizes))), kind="stable")  # a radix sort
    mask = np.empty(len(codes), dtype=bool)
    mask[order] = np.arange(len(codes)) < np.repeat(np.cumsum(sizes) - sizes + count, sizes)
    return mask


def benchmark_problems(
    dataset: str, task: str, splits: int = 10, **protocol: Any
) -> Iterator[tuple[Problem, np.ndarray]]:
    """The problems that `hdabench run` poses for a task, each with its test labels."""
    from hdabench.registry import load_dataset

    loaded = Task(LoadedDataset(load_dataset(dataset), dataset), task, **protocol)
    for split in map(loaded.split, range(splits)):
        yield loaded.sample(split).problem(*loaded.matrices()), loaded.target.y[split.test]
