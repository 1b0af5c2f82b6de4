"""Office-Caltech: ten classes of objects in four collections of photographs."""

from itertools import product

import numpy as np

from hdabench import Dataset, Domain, RemoteFile, Split
from hdabench_plugins.datasets._sources import cdspp, cmms, office_features, read_mat

CLASSES = (
    "back_pack", "bike", "calculator", "headphones", "keyboard",
    "laptop_computer", "monitor", "mouse", "mug", "projector",
)  # fmt: skip
COLLECTIONS = ("amazon", "caltech", "dslr", "webcam")


def _classic(name: str, check: str) -> RemoteFile:
    return cmms(f"office-caltech/{name}", path=f"data/Office-Caltech10/{name}", check=check)


def _deep(name: str, path: str, check: str) -> RemoteFile:
    return office_features(f"office-caltech/{name}", path=f"features/{path}", check=check)


FILES = {
    "amazon-surf": _classic(
        "amazon_SURF_L10.mat",
        "sha256:df32548b994e18d364c99e1f317e1fae100597259f0423a41b90f4f68187bb1f",
    ),
    "caltech-surf": _classic(
        "Caltech10_SURF_L10.mat",
        "sha256:4f9334c8ced489d5054de97a5fd51a61f017f3bcd1f38c9a85c6d78cb9d7bda5",
    ),
    "dslr-surf": _classic(
        "dslr_SURF_L10.mat",
        "sha256:44d673c68e1d07b837893aa74dba3b986e4a6cc3fd66f0dd357683bdef059216",
    ),
    "webcam-surf": _classic(
        "webcam_SURF_L10.mat",
        "sha256:a6a9c78b4b7181dfbb58bcfd351d4ebd737f171c31247b8884948aa156d3f700",
    ),
    "amazon-decaf6": _classic("amazon_decaf.mat", "git:79a03a3befed86b5c02b8796a9054e7f9fd07af8"),
    "caltech-decaf6": _classic("caltech_decaf.mat", "git:0cbd7bfef812fc7d8275f1874eac53d6e703e27e"),
    "dslr-decaf6": _classic(
        "dslr_decaf.mat", "sha256:42443f5e82e98cbe6304cacdba905e24c8430ed977b3d6b7b279f088b76e108f"
    ),
    "webcam-decaf6": _classic(
        "webcam_decaf.mat",
        "sha256:e42207580fb1fadd3adba2504e1d8cff9620f464fca7536f9d7093f84c1459a3",
    ),
    "amazon-googlenet": _deep(
        "amazon_googlenet.mat",
        "GoogleNet1024/amazon.mat",
        "sha256:bae9ee6e8f7ca305120dd970f2c90471f4ef8dda4cb2ad2404c38bb26cb56ba9",
    ),
    "dslr-googlenet": _deep(
        "dslr_googlenet.mat",
        "GoogleNet1024/dslr.mat",
        "sha256:5f7c6211581f846b7b5534429fb62bfb7e490e88aacfc8bee97eb0b0224dbd89",
    ),
    "webcam-googlenet": _deep(
        "webcam_googlenet.mat",
        "GoogleNet1024/webcam.mat",
        "sha256:57774bbdf97433b5fb5a6333e302f077444c069537138b60ef417f48ee65d296",
    ),
    "dslr-caffenet": _deep(
        "dslr_caffenet.mat",
        "CaffeNet4096/dslr.mat",
        "sha256:2c7472bd590cad4318d77b643d6cd48c923c63df0eb9e74e5db25061677978fc",
    ),
}
SPLITS = cdspp(
    "splits/office10-dataSplits.mat",
    path="data/dataSplit/office10-dataSplits.mat",
    check="sha256:119f39d1a32db9b5f2bd094e4db293a33c130012f97ecf71bc8bed34e71b58ec",
)
_ORDER_IN_SPLITS = ("caltech", "amazon", "dslr", "webcam")


class OfficeCaltech(Dataset):
    """Office-Caltech objects: DeCAF6, SURF, GoogleNet and CaffeNet.

    The SURF and DeCAF6 rows of one collection are very probably the same photographs. The
    published same-collection tasks cannot avoid overlap (Webcam has 21 bikes), so it is allowed
    and recorded. GoogleNet and CaffeNet rows match each other, in another order.
    """

    domains = tuple(FILES)
    tasks: tuple[str, ...] = (
        *(f"{name}-decaf6:{name}-surf" for name in ("amazon", "caltech", "webcam")),
        *(f"{name}-decaf6:dslr-surf" for name in ("amazon", "caltech", "webcam")),
    )
    disjoint = False
    citation = (
        "Saenko et al., ECCV 2010; Griffin et al., 2007; Gong et al., CVPR 2012; "
        "Donahue et al., ICML 2014"
    )

    def load(self, domain: str) -> Domain:
        collection, extractor = domain.split("-")
        X, labels = read_mat(FILES[domain], "feas" if extractor == "decaf6" else "fts", "labels")
        objects = collection if extractor in ("surf", "decaf6") else f"{collection}, reordered"
        return Domain(X, np.array(CLASSES)[labels.astype(int) - 1], objects)

    def label_counts(self, source: str, target: str) -> tuple[int, int]:
        # DSLR's smallest class has 8 rows.
        return 5 if source.startswith("dslr") else self.source_labels, self.target_labels


class OfficeCaltechPublishedSplits(OfficeCaltech):
    """Office-Caltech on Wang and Breckon's ten splits, SURF to DeCAF6.

    Their source has 20 rows per class, or all the rows of a smaller class.
    """

    domains = tuple(name for name in FILES if name.endswith(("-surf", "-decaf6")))
    tasks = tuple(f"{a}-surf:{b}-decaf6" for a, b in product(COLLECTIONS, repeat=2))
    citation = f"{OfficeCaltech.citation}; splits: Wang and Breckon, Pattern Recognition 2022"

    def label_counts(self, source: str, target: str) -> tuple[int, int]:
        return self.source_labels, self.target_labels

    def published_splits(self, source: str, target: str) -> list[Split]:
        s, t = (_ORDER_IN_SPLITS.index(domain.split("-")[0]) for domain in (source, target))
        return [
            Split(
                np.flatnonzero(in_source[s]),
                np.flatnonzero(labeled[t]),
                np.flatnonzero(labeled[t] == 0),
            )
            for in_source, labeled in zip(
                *read_mat(SPLITS, "sourceDataSplits", "dataSplits"), strict=True
            )
        ]
