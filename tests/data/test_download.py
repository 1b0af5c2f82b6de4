import hashlib

import pytest

from hdabench import InputError, RemoteFile, cache_folder

CONTENT = b"hello world\n"
SHA256 = f"sha256:{hashlib.sha256(CONTENT).hexdigest()}"
BLOB_ID = "git:3b18e512dba79e4c8300dd08aeb37f8e728b8dad"  # from git hash-object


@pytest.fixture
def remote(server):
    (server.folder / "a.mat").write_bytes(CONTENT)
    return RemoteFile("set/a.mat", f"{server.url}/a.mat", SHA256)


@pytest.mark.parametrize("check", [SHA256, BLOB_ID, lambda path: path.read_bytes() == CONTENT])
def test_downloads_once_with_progress(server, remote, check, capsys):
    file = RemoteFile(remote.name, remote.url, check)
    assert file.fetch() == file.fetch() == server.data / "set" / "a.mat"
    assert [path.read_bytes() for path in (server.data / "set").iterdir()] == [CONTENT]
    assert server.requests == ["/a.mat"]
    assert "100%" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("path", "check", "cause"),
    [
        ("/a.mat", "sha256:00", "failed its check"),
        ("/a.mat", "git:00", "failed its check"),
        ("/absent", SHA256, "HTTP status 404"),
        ("/cut-short", lambda _: True, "Cannot download"),
    ],
)
def test_a_failed_download_leaves_nothing(server, remote, path, check, cause):
    with pytest.raises(InputError, match=cause):
        RemoteFile(remote.name, server.url + path, check).fetch()
    assert not list((server.data / "set").iterdir())


def test_offline_message_names_file_address_and_place(server, remote, capsys):
    server.stop()
    with pytest.raises(InputError) as raised:
        remote.fetch()
    assert str(raised.value) == (
        "Cannot download a.mat (ConnectionError). "
        f"Get {remote.url} and save it as {server.data / 'set' / 'a.mat'}"
    )
    assert capsys.readouterr().err == ""


def test_a_wrong_local_file_is_refused_and_kept(server, remote):
    local = server.data / "set" / "a.mat"
    local.parent.mkdir(parents=True)
    local.write_text("mine")
    with pytest.raises(InputError, match="not the published file"):
        remote.fetch()
    assert local.read_text() == "mine"
    assert not server.requests


def test_an_unwritable_data_folder_sends_downloads_to_the_cache(server, remote):
    server.data.write_text("a file, so that not even an administrator can create folders in it")
    assert remote.fetch() == remote.fetch() == cache_folder() / "data" / "set" / "a.mat"
    assert len(server.requests) == 1


def test_a_folder_marked_read_only_is_left_alone(server, remote):
    server.data.mkdir()
    server.data.chmod(0o555)
    assert remote.fetch() == cache_folder() / "data" / "set" / "a.mat"
    assert not list(server.data.iterdir())
