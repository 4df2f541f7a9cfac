"""The workbench's server, asked over loopback without a browser."""

import http.client
import io
import json
import signal
import subprocess
from urllib.parse import quote, urlsplit

import numpy as np
import pytest
from PIL import Image
from scanning import PROGRAM, blocks, save

from shapesight.core.picture import Picture
from shapesight.pipelines.workbench.bench import Workbench
from shapesight.workbench import tiles, uploads
from shapesight.workbench.server import Server

BOXES = (10, 10, 50, 30), (70, 10, 90, 30), (10, 60, 40, 90)


def ask(url, path="", body=None, **headers):
    """The status and content of one request. A ``path`` that starts with a slash leaves the token out."""
    address = urlsplit(url)
    connection = http.client.HTTPConnection(address.netloc, timeout=120)
    body = json.dumps(body) if isinstance(body, dict) else body
    whole = path if path.startswith("/") else address.path + path
    connection.request("GET" if body is None else "POST", whole, body, headers)
    with connection.getresponse() as response:
        return response.status, response.read()


def header(url, index=0):
    """A picture's objects, once they are found."""
    state = json.loads(ask(url, "api/state")[1])
    while json.loads(ask(url, "api/state")[1])["pictures"][index]["epoch"] != state["epoch"]:
        state = json.loads(ask(url, f"api/state?wait=1&job={state['job']}&since={state['revision']}")[1])
    data = ask(url, f"api/pictures/{index}/objects")[1]
    return json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")])


@pytest.fixture
def url(tmp_path):
    save(tmp_path / "in" / "a.png", blocks(*BOXES))
    with Server(Workbench(tmp_path / "in", tmp_path / "out")) as server:
        yield server.url


def test_only_the_page_with_the_token_gets_in_and_only_to_its_own_files(url, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out" / "notes.txt").write_text("private")
    own, port = urlsplit(url).netloc, urlsplit(url).port
    assert own.startswith("127.0.0.1:")
    assert ask(url)[0] == ask(url, Host=f"localhost:{port}")[0] == ask(url, Origin=f"http://{own}")[0] == 200
    for path in "/", "/api/state", f"{urlsplit(url).path[:-2]}/api/state", "/%C3%A9/api/state":
        assert ask(url, path)[0] == 403
    for headers in {"Host": f"example.test:{port}"}, {"Origin": "http://example.test"}, {"Origin": "null"}:
        assert ask(url, "api/edits", {"action": "add class", "name": "x"}, **headers)[0] == 403
    outside = quote(str(tmp_path / "out" / "notes.txt"), safe="")
    for path in (
        "workbench/app.py",
        "workbench/static/../app.py",
        outside,
        "api/results/notes.txt",
        "api/pictures/1/image",
    ):
        assert ask(url, path)[0] == 404
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["notes.txt"]


def test_uploads_are_bounded_checked_and_kept_in_their_folder(url, tmp_path, monkeypatch):
    first, second = (save(tmp_path / f"{at}.png", blocks(BOXES[at])).read_bytes() for at in (0, 1))
    monkeypatch.setattr(uploads, "MOST_BYTES", 5000)

    def upload(name, data):
        return json.loads(ask(url, f"api/uploads?name={quote(name, safe='')}", data)[1])

    assert upload("../../b.png", first) == upload("..\\b.png", first) == {"name": "b.png"}
    assert upload("b.png", second) == {"name": "b (2).png"}
    assert "is not a kind of picture" in upload("edits.jsonl", b"{}")["error"]
    assert upload("c.png", b"not a picture")["error"].startswith("c.png: ")
    assert "is over" in upload("d.png", bytes(5001))["error"]
    assert sorted(path.name for path in (tmp_path / "out").rglob("*")) == ["b (2).png", "b.png", "pictures"]
    ask(url, "api/refresh", {})
    assert len(json.loads(ask(url, "api/state")[1])["pictures"]) == 3


def test_an_edit_to_objects_that_another_tab_has_changed_is_refused(url):
    edit = {"action": "delete", "rows": [0], "version": header(url)["version"]}
    assert ask(url, "api/pictures/0/edits", edit)[0] == 200
    assert ask(url, "api/pictures/0/edits", edit)[0] == 400
    assert ask(url, "api/pictures/0/edits", edit | {"rows": [7], "version": header(url)["version"]})[0] == 400
    assert len(header(url)["table"]["keys"]) == 2


def test_the_command_keeps_an_edit_when_it_is_killed_and_stops_cleanly_when_asked(tmp_path):
    save(tmp_path / "in" / "a.png", blocks(*BOXES))
    for count, ending, status in (3, signal.SIGKILL, -signal.SIGKILL), (2, signal.SIGINT, 0):
        command = [*PROGRAM, "open", "in", "--no-browser"]
        with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
            try:
                url = process.stdout.readline().split()[-1]
                seen = header(url)
                ask(
                    url, "api/pictures/0/edits", {"action": "delete", "rows": [0], "version": seen["version"]}
                )
            finally:
                process.send_signal(ending)
            assert (len(seen["table"]["keys"]), process.wait()) == (count, status)
    assert (tmp_path / "in-results" / "edits.jsonl").exists()


def test_tiles_of_every_zoom_share_one_contrast(monkeypatch):
    monkeypatch.setattr(tiles, "_OVERVIEW_PIXELS", 20_000)
    ramp = np.tile(np.linspace(0, 1, 512), (512, 1))
    picture = Picture(np.dstack([1000 + 4000 * ramp, 50 * (1 - ramp)]).astype(np.uint16))
    for step in 1, 2, 4, 16:
        for channel, contrast, wanted in (
            (0, (0, 1), ramp),
            (1, (0, 1), 1 - ramp),
            (0, (0.5, 1), 2 * ramp - 1),
        ):
            data = tiles.tile(picture, (256, 0, 384, 128), step, channel, contrast)
            image = np.asarray(Image.open(io.BytesIO(data)), float)
            np.testing.assert_allclose(
                image[0], 255 * wanted[0, 256:384].reshape(-1, step).mean(axis=1), atol=7
            )
