import hashlib
import io
import tarfile
import threading
from collections import Counter
from dataclasses import replace
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import numpy as np
import pooch
import pytest

import nbonline as nb
from nbonline.datasets import public

STORY = """<REUTERS TOPICS="YES" LEWISSPLIT="{}" NEWID="1">
<TOPICS>{}</TOPICS><PLACES><D>usa</D></PLACES>
<TEXT>&#2;<TITLE>OATS &lt;OT> RISE</TITLE><DATELINE>ELY - </DATELINE><BODY>Up
again.&#3;</BODY></TEXT></REUTERS>"""


@pytest.fixture
def server(tmp_path, monkeypatch):
    """Serves small stand-ins for both files on loopback, in place of their real addresses."""
    images, digits = np.full((4, 28, 28), 255, np.uint8), np.array([3, 1, 4, 1], np.uint8)
    np.savez(tmp_path / "mnist.npz", x_train=images, y_train=digits)
    kinds = [("TRAIN", "<D>oat</D><D>grain</D>"), ("NOT-USED", "<D>oat</D>"), ("TEST", "")]
    page = "".join(STORY.format(*kind) for kind in [*kinds, ("TEST", "<D>earn</D>")]).encode()
    with tarfile.open(tmp_path / "reuters21578.tar.gz", "w:gz") as archive:
        member = tarfile.TarInfo("reut2-000.sgm")
        member.size = len(page)
        archive.addfile(member, io.BytesIO(page))
    served = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=served.serve_forever, args=(0.01,), daemon=True).start()
    for name in ("MNIST", "REUTERS"):
        file = getattr(public, name).name
        url = f"http://127.0.0.1:{served.server_port}/{file}"
        checksum = hashlib.sha256((tmp_path / file).read_bytes()).hexdigest()
        monkeypatch.setattr(public, name, replace(getattr(public, name), url=url, sha256=checksum))
    monkeypatch.setattr(pooch, "os_cache", lambda name: tmp_path / "cache")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    yield served
    served.shutdown()
    served.server_close()


def test_downloads_once_with_a_progress_bar(server, tmp_path, capsys):
    images = nb.datasets.mnist(digits=(1, 4))
    assert (images.y.tolist(), images.X.shape, images.X.max()) == ([1, 4, 1], (3, 784), 1)
    assert "100%" in capsys.readouterr().err
    (tmp_path / "mnist.npz").unlink()
    assert nb.datasets.mnist().rows == 4


def test_reads_the_stories_that_have_topics(server):
    stories = nb.datasets.reuters("oat")
    assert stories.texts == ["OATS <OT> RISE Up again."] * 2
    assert stories.topics == [("oat", "grain"), ("earn",)]
    with pytest.raises(ValueError, match="earn, grain, oat"):
        nb.datasets.reuters("oats")


def test_a_wrong_checksum_keeps_nothing(server, tmp_path):
    (tmp_path / "mnist.npz").write_bytes(b"Please sign in")
    with pytest.raises(OSError, match="checksum"):
        nb.datasets.mnist()
    assert not list((tmp_path / "cache").iterdir())


def test_offline_it_says_so_and_a_path_still_works(server, tmp_path, monkeypatch):
    # The server hangs up on every request, as a lost connection would.
    monkeypatch.setattr(server, "verify_request", lambda *request: False)
    with pytest.raises(OSError, match=r"offline.*path="):
        nb.datasets.reuters()
    assert nb.datasets.reuters(path=tmp_path).rows == 2
    assert nb.datasets.mnist(path=tmp_path / "mnist.npz").rows == 4


@pytest.mark.parametrize("load", [nb.datasets.mnist, nb.datasets.reuters])
def test_a_missing_or_damaged_copy(load, server, tmp_path):
    with pytest.raises(FileNotFoundError, match="no file"):
        load(path=tmp_path / "absent")
    for name in ("mnist.npz", "reuters21578.tar.gz"):
        (tmp_path / "cut").write_bytes((tmp_path / name).read_bytes()[:150])
        with pytest.raises(nb.DataError, match="damaged"):
            load(path=tmp_path / "cut")


def test_the_real_reuters_has_the_published_counts(data):
    counts = Counter(t for topics in nb.datasets.reuters(path=data).topics for t in topics)
    assert (counts["earn"], counts["acq"], counts["grain"]) == (2877 + 1087, 1650 + 719, 433 + 149)
