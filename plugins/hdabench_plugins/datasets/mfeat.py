"""UCI Multiple Features: six descriptions of the same 2,000 handwritten digits."""

from itertools import permutations

from hdabench import Dataset, Domain
from hdabench_plugins.datasets._sources import multi_view, read_mat

FILE = multi_view(
    "mfeat/Handwritten.mat",
    path="Handwritten.mat",
    check="sha256:6092a69891afa22785bffd5a4348f52d49a764aa5d40751ec2c4dc0f6ed48a44",
)


class MultipleFeatures(Dataset):
    """UCI Multiple Features: six views of 2,000 digits, with pairs.

    The views are profile correlations, Fourier coefficients, Karhunen-Loève coefficients,
    morphological features, pixel averages and Zernike moments. The default tasks are the twelve
    of Shen and Guo (ACML 2018).
    """

    domains = ("fac", "fou", "kar", "mor", "pix", "zer")
    tasks = tuple(map(":".join, permutations(("fou", "fac", "kar", "pix"), 2)))
    citation = "Duin, Multiple Features, UCI Machine Learning Repository (CC BY 4.0)"

    def load(self, domain: str) -> Domain:
        views, labels = read_mat(FILE, "X", "y")
        return Domain(views[self.domains.index(domain)], labels.astype(int) - 1, objects="mfeat")
