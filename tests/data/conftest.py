import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace

import pytest


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("HDABENCH_CACHE", str(tmp_path / "cache"))


@pytest.fixture
def server(tmp_path, monkeypatch):
    """A loopback server of `folder` at `url`, and an empty `data` folder to download into."""
    folder, data, requests = tmp_path / "served", tmp_path / "data", []
    folder.mkdir()
    monkeypatch.setenv("HDABENCH_DATA", str(data))
    monkeypatch.setenv("no_proxy", "127.0.0.1")

    class Handler(SimpleHTTPRequestHandler):
        def do_GET(self):
            requests.append(self.path)
            if self.path != "/cut-short":
                return super().do_GET()
            self.send_response(200)
            self.send_header("Content-Length", "1000")
            self.end_headers()
            return self.wfile.write(b"only the start")

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()

        def stop():
            http.shutdown()
            http.server_close()

        url = f"http://127.0.0.1:{http.server_port}"
        yield SimpleNamespace(folder=folder, data=data, url=url, requests=requests, stop=stop)
        stop()
