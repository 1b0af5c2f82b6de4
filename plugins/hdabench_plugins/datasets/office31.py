"""Office-31, as released with SHFA."""

from hdabench import Dataset, Domain, RemoteFile
from hdabench_plugins.datasets._sources import read_mat, shfa


def _file(name: str, check: str) -> RemoteFile:
    return shfa(f"office31/{name}", path=f"data/{name}", check=check)


FILES = {
    "amazon": _file(
        "data_amazon.mat", "sha256:b5bbc48c9b1bddfbe88703d0ef4db8cfff8df1d2e51f815d96353307c842dca3"
    ),
    "dslr": _file(
        "data_dslr_600.mat",
        "sha256:035285def48c41ed43d3d893ea1560a07b72a3dd6ea2420459c0aa12380605d7",
    ),
}
CATEGORIES = _file(
    "categories.mat", "sha256:6b60a7c9733190e2a86c6a6adadcf5ab8208645108f6510a88ab9f1563f3838d"
)


class Office31(Dataset):
    """Office-31 objects: SURF with codebooks of 800 and 600 words."""

    domains = tuple(FILES)
    tasks = ("amazon:dslr",)
    citation = "Saenko et al., ECCV 2010; as released by Li, Duan, Xu and Tsang, TPAMI 2014"

    def load(self, domain: str) -> Domain:
        X, labels = read_mat(FILES[domain], "features", "labels")
        (categories,) = read_mat(CATEGORIES, "categories")
        return Domain(X, categories.astype(str)[labels.astype(int) - 1])

    def label_counts(self, source: str, target: str) -> tuple[int, int]:
        # DSLR's smallest class has 7 rows.
        return 5 if source == "dslr" else self.source_labels, self.target_labels
