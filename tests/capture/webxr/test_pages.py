"""Pages in real Chromium. Starting it is slow, so each start serves several tests."""

import os
import shutil
import socket
import ssl
import subprocess
import threading
import time
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import cv2
import numpy as np
import pytest

from stereolint.capture.agent import Agent
from stereolint.capture.driving import Setup, cameras_of
from stereolint.capture.webxr import browser
from stereolint.capture.webxr.entering import enter_vr
from stereolint.capture.webxr.source import WebXR
from stereolint.core.errors import InputError
from stereolint.core.result import Culprit
from stereolint.detect.twin.frames import twin_cameras

pytestmark = pytest.mark.skipif(not any(map(shutil.which, browser.PROGRAMS)), reason="needs Chromium on PATH")

HERE = Path(__file__).parent
SETUP = Setup(eye_width_px=128, timeout_s=120)
STEP = Agent(0).explore()


class OtherSite(SimpleHTTPRequestHandler):
    """Sends none of the headers that let an isolated page embed a file."""

    def do_GET(self):
        if self.path != "/slow.png":
            return super().do_GET()
        time.sleep(1)
        self.send_response(200)
        self.end_headers()
        return self.wfile.write(cv2.imencode(".png", np.zeros((1, 1), np.uint8))[1].tobytes())

    def log_message(self, *args):
        pass


@contextmanager
def other_site(tls=None):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(OtherSite, directory=HERE)) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        server.shutdown()


@pytest.fixture(scope="module")
def layered():
    with other_site() as site, WebXR(f"{HERE / 'layered.html'}?{site}", hands=True).start(SETUP) as app:
        pair = app.look(replace(STEP, right=replace(STEP.right, buttons=("trigger",))))
        again = app.redraw(cameras_of(SETUP.headset))
        alone = [app.redraw(cameras_of(SETUP.headset), only=side) for side in (0, 1)]
        return SimpleNamespace(pair=pair, again=again, alone=alone, later=app.look(STEP), troubles=app.troubles())


def test_files_arrive_in_the_order_asked_for_and_from_other_sites_too(layered):
    assert layered.pair.left[0, 0].tolist() == [1, 2, 3]


def test_hands_have_joints_and_pinch(layered):
    assert layered.pair.right[0, 0, :2].tolist() == [25, 1]


def test_chance_is_held_in_a_redraw(layered):
    assert np.array_equal(layered.again.right, layered.pair.right)
    assert not np.array_equal(layered.later.right, layered.pair.right)


def test_an_eye_that_is_read_alone_is_the_same(layered):
    assert np.array_equal(layered.alone[0].left, layered.again.left)
    assert np.array_equal(layered.alone[1].right, layered.again.right)


def test_a_quad_layer_stays_at_its_place_in_the_room(layered):
    for eye, camera in zip((layered.later.left, layered.later.right), cameras_of(SETUP.headset), strict=True):
        expected = camera.project(STEP.head.from_room((0.4, 1.9, -2)), SETUP.eye_size)
        assert np.argwhere(eye.min(axis=2) == 255).mean(axis=0)[::-1] == pytest.approx(expected, abs=0.6)


def test_only_a_missing_model_spoils_the_run(layered):
    assert {trouble.message: trouble.spoils_run for trouble in layered.troubles} == {
        "/models/ship.glb did not load (the server answered 404)": True,
        "/logo.png did not load (the server answered 404)": False,
        "the page reported an error: the engine is sad": False,
        'the app asked for the feature "mind-reading", which the emulated headset lacks': False,
    }


def test_each_faulty_draw_is_named_through_an_off_screen_pass(tmp_path):
    """The page also holds another site's frame, and may not post its pixels."""
    cameras = twin_cameras(SETUP.headset, SETUP.eye_width_px)

    def masks_at(up):
        masks = np.zeros((2, *SETUP.eye_size[::-1]), bool)
        for mask, camera in zip(masks, cameras, strict=True):
            x, y = camera.project(np.array([0, up, -1]), SETUP.eye_size).astype(int)
            mask[y - 4 : y + 4, x - 4 : x + 4] = True
        return tuple(masks)

    with other_site() as site:
        (tmp_path / "index.html").write_text((HERE / "draws.html").read_text() + f'<iframe src="{site}/"></iframe>')
        with WebXR(tmp_path).start(SETUP) as app:
            app.look(STEP)
            app.redraw(cameras)
            culprits = app.blame([masks_at(up) for up in (0.6, 0.2, -0.2, -0.6)])
            assert app.troubles() == []
    assert culprits == [
        None,
        Culprit("Lonely", "object", "`Lonely` is drawn only for the left eye", "left"),
        Culprit("Dim", "object", "`Dim` is drawn with `level` at 1 for the left eye and 0.5 for the right"),
        Culprit("Extra", "object", "`Extra` is drawn only for the right eye", "right"),
    ]


@pytest.mark.skipif(os.name == "nt", reason="the broken browser is a shell script")
def test_a_page_that_never_enters_is_shown_and_quoted_and_nothing_leaves_the_machine(tmp_path, monkeypatch):
    """The first browser on PATH does not start, and the next reaches other hosts only through our proxy."""
    broken = tmp_path / "broken-browser"
    broken.write_text("#!/bin/sh\nexit 1\n")
    broken.chmod(0o755)
    monkeypatch.setattr(browser, "PROGRAMS", (str(broken), *browser.PROGRAMS))

    def enter_with_little_patience(tab, *arguments):
        tab._timeout_s = 4
        return enter_vr(tab, *arguments)

    monkeypatch.setattr("stereolint.capture.webxr.app.enter_vr", enter_with_little_patience)
    form = "<form><input name=email><input name=address><input name=city></form>"
    (tmp_path / "index.html").write_text(
        f"{form}<script>console.warn('needs HTTPS'); throw Error('no shader')</script>"
    )
    with socket.create_server(("127.0.0.1", 0)) as proxy:
        monkeypatch.setattr(browser, "FLAGS", (*browser.FLAGS, f"--proxy-server=127.0.0.1:{proxy.getsockname()[1]}"))
        page = WebXR(tmp_path, screenshot=tmp_path / "out" / "page.png")
        with pytest.raises(InputError, match=r"no VR button.*no shader.*needs HTTPS.*--enter.*page\.png"):
            page.start(SETUP).__enter__()
        proxy.setblocking(False)
        with pytest.raises(BlockingIOError):
            proxy.accept()
    assert cv2.imread(str(page.screenshot)).shape == (600, 800, 3)


@pytest.mark.skipif(not shutil.which("openssl"), reason="needs openssl to make a certificate")
def test_a_self_signed_certificate_is_accepted_from_loopback_only(tmp_path, monkeypatch):
    pem = tmp_path / "site.pem"
    options = ["req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes", "-subj", "/CN=dev"]
    subprocess.run(["openssl", *options, "-keyout", pem, "-out", pem], check=True, capture_output=True)
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(pem)
    flags = "--host-resolver-rules=MAP site.test 127.0.0.1", "--no-proxy-server"
    monkeypatch.setattr(browser, "FLAGS", (*browser.FLAGS, *flags))
    with other_site(tls) as site:
        with WebXR(f"{site}/stencil.html").start(SETUP) as app:
            assert app.look(STEP).left.any()
        with pytest.raises(InputError, match="ERR_CERT"):
            WebXR(site.replace("127.0.0.1", "site.test")).start(SETUP).__enter__()
