from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from stereolint.capture.webxr.server import served
from stereolint.capture.webxr.source import WebXR


@pytest.fixture(scope="module")
def get(tmp_path_factory):
    """Fetches from an app that itself lies in a hidden folder."""
    app = tmp_path_factory.mktemp("site") / ".cache" / "app"
    for name in ("index.html", ".env", ".git/config", "assets/.key", "assets/a.txt", "../outside.txt"):
        (app / name).parent.mkdir(parents=True, exist_ok=True)
        (app / name).write_text("text")
    (app / "linked.txt").symlink_to(app / ".env")
    with served(str(app)) as url:

        def fetch(path, host="localhost"):
            connection = HTTPConnection("127.0.0.1", urlsplit(url).port)
            connection.request("GET", path, headers={"Host": f"{host}:{urlsplit(url).port}"})
            response = connection.getresponse()
            connection.close()
            return response

        yield fetch


@pytest.mark.parametrize(
    "path",
    [
        "/.env",
        "/%2eenv",
        "/.env?x",
        "/.git/config",
        "/assets%2f.key",
        "/assets\\.key",
        "/assets/",
        "/linked.txt",
        "/../outside.txt",
    ],
)
def test_nothing_hidden_is_served_or_listed(get, path):
    assert get(path).status == 404


@pytest.mark.parametrize(
    ("host", "status"), [("localhost", 200), ("127.0.0.1", 200), ("rebound.test", 421), ("localhost.test", 421)]
)
def test_only_its_own_names_are_answered(get, host, status):
    assert get("/assets/a.txt?v=.1", host).status == status


@pytest.mark.parametrize(
    ("target", "name", "stored"),
    [
        (
            "https://me:secret@site.test:8443/game/index.html?a",
            "site.test/game",
            "https://site.test:8443/game/index.html?a",
        ),
        ("http://localhost:5173/", "localhost", "http://localhost:5173/"),
        ("builds/lobby.html?level=2", "lobby.html", "builds/lobby.html?level=2"),
    ],
)
def test_an_app_has_a_lasting_name_and_its_password_is_not_stored(target, name, stored):
    assert (WebXR(target).name, WebXR(target).arguments()) == (name, [stored])
