import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from pocketsv.cli.main import main
from pocketsv.recipes.large import model_file
from pocketsv.shipped import examples


@pytest.fixture
def hub(voice_model, monkeypatch, tmp_path):
    """A server on loopback in place of the published file's, with the stand-in pinned."""
    whole = voice_model.read_bytes()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(server.status)
            self.send_header("Content-Length", server.stated or len(server.body))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.status, server.body, server.stated, server.requests = 200, whole, 0, 0
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(model_file, "URL", f"http://127.0.0.1:{server.server_port}/model")
        monkeypatch.setattr(model_file, "SHA256", hashlib.sha256(whole).hexdigest())
        monkeypatch.delenv(model_file.VARIABLE)
        monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        (tmp_path / "data").mkdir()
        yield server
        server.shutdown()


def test_it_is_fetched_only_when_asked_and_only_once(hub, capsys):
    enrol = ["enroll", "ada", *examples.TAKES[:3], "--recipe", "large"]
    assert (main(enrol), hub.requests) == (2, 0)
    assert main(["fetch-model"]) == 0
    assert "%|" in capsys.readouterr().err
    assert (main(["fetch-model"]), main(enrol), hub.requests) == (0, 0, 1)


@pytest.mark.parametrize(
    ("status", "stated", "cause"),
    [(200, 0, "wrong SHA-256"), (200, 9999, "could not be fetched"), (403, 0, "403")],
)
def test_a_failure_is_one_line_and_leaves_nothing(hub, tmp_path, capsys, status, stated, cause):
    hub.status, hub.body, hub.stated = status, b"a login page", stated
    assert main(["fetch-model"]) == 2
    last = capsys.readouterr().err.splitlines()[-1]
    assert last.startswith("pocketsv: ")
    assert cause in last
    assert list((tmp_path / "data").iterdir()) == []
