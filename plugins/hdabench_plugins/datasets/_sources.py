"""The pinned repositories that publish the datasets' files, and reading a MATLAB file."""

from functools import partial
from typing import Any

from hdabench import RemoteFile


def _repository(name: str, commit: str) -> partial[RemoteFile]:
    return partial(RemoteFile.on_github, repository=name, commit=commit)


cdspp = _repository("hellowangqian/cdspp-hda", "e0af5aa00812a8b00cdb0b974ecf5a581da67755")
cmms = _repository("LeiTian-qj/CMMS", "1c7c45b858bd400b25c132d178c8e2f603074afc")
lrssc = _repository("mbrbic/Multi-view-LRSSC", "87ab93f3e414181e6c8d374fb0fe73777aec86a1")
multi_view = _repository(
    "ChuanbinZhang/Multi-view-datasets", "03ead31e6538322e4e0701c3c28a01595c1a015d"
)
office_features = _repository(
    "ZhangJUJU/OfficeCaltechDomainAdaptation", "01532fd8d1c7140f4836f6877fac8f80fd0bebfa"
)
shfa = _repository("wenli-vision/SHFA_release", "087203059d1483c7f17b5aa5062da3407ace23ad")


def read_mat(file: RemoteFile, *variables: str) -> list[Any]:
    """The named variables. Vectors are one-dimensional, and cells are sequences."""
    from scipy.io import loadmat

    contents = loadmat(file.fetch(), variable_names=variables, squeeze_me=True)
    return [contents[name] for name in variables]
