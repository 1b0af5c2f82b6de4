"""Two small samples of Multilingual Reuters, in which every document has five translations."""

from hdabench import Domain
from hdabench_plugins.datasets._sources import lrssc, multi_view, read_mat
from hdabench_plugins.datasets.reuters import SHAPES, Reuters, reduced

FILE_1200 = multi_view(
    "reuters-1200/Reuters-1200.mat",
    path="Reuters-1200.mat",
    check="sha256:cf549b72a66d7418a639a940899993c052bab9ec868fd493451cf85cd0d81d14",
)
FILE_600 = lrssc(
    "reuters-600/reuters.mat",
    path="datasets/reuters.mat",
    check="sha256:7891013c24a821f56a5423387caaa4c609ff0a91c8df177a689dfaf0381c5761",
)


class Reuters1200(Reuters):
    """1,200 Reuters documents in five languages, with pairs.

    Each language has 2,000 words, reduced to 60% energy. Sources dispute which of the last two
    views is Italian and which Spanish.
    """

    test_rows = None

    def load(self, domain: str) -> Domain:
        from scipy import sparse

        views, labels = read_mat(FILE_1200, "X", "y")
        X = sparse.csr_array(views[self.domains.index(domain)])
        return Domain(reduced(X), labels.astype(int), objects="reuters-1200")


class Reuters600(Reuters):
    """600 Reuters documents in five languages, with pairs.

    English originals and their translations, with the full vocabularies reduced to 60% energy.
    """

    source_labels = 40
    test_rows = None

    def load(self, domain: str) -> Domain:
        from scipy import sparse

        triplets, labels = read_mat(FILE_600, f"EN_{domain.upper()}_sample", "truth")
        rows, columns = triplets[:, :2].T.astype(int) - 1
        shape = len(labels), SHAPES[domain][1]
        X = sparse.csr_array((triplets[:, 2], (rows, columns)), shape=shape)
        return Domain(reduced(X), labels.astype(int), objects="reuters-600")
