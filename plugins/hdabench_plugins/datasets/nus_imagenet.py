"""NUS-WIDE tags and ImageNet photographs of the same eight classes."""

from hdabench import Dataset, Domain, RemoteFile
from hdabench_plugins.datasets._sources import cdspp, read_mat


def _file(name: str, check: str) -> RemoteFile:
    return cdspp(f"nus-imagenet/{name}", path=f"data/tag2image/{name}", check=check)


FILES = {
    "nus": _file(
        "NUSTAG_HIST.mat", "sha256:2c00572e5d3e3357ed39de50dacc5ed02594da93018c951bd1361668c2896d40"
    ),
    "imagenet": _file("IMGNET_DECAF.mat", "git:af1beb64b88cf7b29234c4d4a6c717e179bb7d63"),
}


class NusImageNet(Dataset):
    """Text to image: NUS-WIDE tags and ImageNet DeCAF6, 8 classes."""

    domains = tuple(FILES)
    tasks = ("nus:imagenet",)
    source_labels = 100
    test_rows = 100
    citation = "Chua et al., CIVR 2009; Deng et al., CVPR 2009; as released by Wang and Breckon"

    def load(self, domain: str) -> Domain:
        X, labels = read_mat(FILES[domain], "data", "label")
        return Domain(X.T if X.shape[1] == len(labels) else X, labels.astype(int))
