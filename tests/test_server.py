import io
import json
import resource
import socket
import time
import zipfile
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from PIL import Image
from symbols import draw, page_of
from variations import saved

from oneglyph import Gallery, transcribe
from oneglyph.web.guard import MAX_UPLOAD_BYTES

ROWS = [[0, 1, 2, 20, 3], [20, 4, 5, 20, 6]]


def files(**named):
    return [("files", (f"{name}.png", saved(pixels))) for name, pixels in named.items()]


def connected(address):
    printed = httpx.URL(address)
    headers = {"Authorization": f"Bearer {printed.params['token']}"}
    return httpx.Client(
        base_url=printed.copy_with(query=None), headers=headers, timeout=60, trust_env=False
    )


@pytest.fixture
def client(serve, gallery_file):
    with connected(serve(gallery_file)) as client:
        yield client


def add_page(client, pixels):
    (page,) = map(json.loads, client.post("api/pages", files=files(p=pixels)).text.splitlines())
    return f"api/pages/{page['id']}"


def labels_of(client):
    return {each["label"]: each["examples"] for each in client.get("api/gallery").json()}


def test_the_answers_are_pythons(client, gallery):
    assert client.post("api/classify", files=files(q=draw(3, 1))).json() == [
        gallery.classify(draw(3, 1)).to_json() | {"path": "q.png"}
    ]
    pair = {"a": saved(draw(1)), "b": saved(draw(1, 1))}
    assert (
        client.post("api/verify", files=pair).json()
        == gallery.model.verify(*pair.values()).to_json()
    )
    rows = transcribe(page_of(ROWS), gallery).pages[0].to_json()
    answer = client.post("api/transcribe", files=files(p=page_of(ROWS))).json()
    assert answer == [row | {"path": "p.png"} for row in rows]
    assert "/api/transcribe" in client.get("openapi.json").json()["paths"]


def test_bad_requests_name_the_cause(client, key, tmp_path):
    junk, page = [("files", ("x.png", b"junk"))], add_page(client, page_of(ROWS))
    for status, cause, response in [
        (422, "not a picture", client.post("api/classify", files=junk)),
        (422, "not a picture", client.post("api/transcribe", files=junk)),
        (422, "not a picture", client.post("api/gallery/examples", files=junk)),
        (422, "files", client.post("api/classify")),
        (422, "files", client.post("api/classify", data={"files": str(key / "s0.png")})),
        (422, "empty", client.post("api/classify", files=[("files", (str(key / "s0.png"), b""))])),
        (422, "top", client.post("api/classify?top=0", files=files(q=draw(0)))),
        (422, "the gallery has no label", client.delete("api/gallery/examples?label=zz")),
        (
            422,
            "Unicode",
            client.post(
                "api/gallery/rename",
                content='{"old":"s0","new":"\\ud800"}',
                headers={"Content-Type": "application/json"},
            ),
        ),
        (404, "no page", client.get("api/pages/99")),
        (422, "page", client.get(f"api/pages/{10**30}")),
        (404, "no example", client.get("api/gallery/examples/99/picture")),
        (409, "no longer", client.post(f"{page}/edits", json={"delete": [999]})),
        (422, "on the page", client.post(f"{page}/edits", json={"draw": [[5, 5, 10**30, 9]]})),
        (422, "lable", client.post(f"{page}/edits", json={"confirm": [1], "lable": "x"})),
        (404, "nothing to redo", client.post("api/history/redo", json={"step": 1})),
        (409, "but 2: add p.png", client.post("api/history/undo", json={"step": 1})),
        (409, "no removal or renaming", client.post("api/gallery/undo")),
    ]:
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), (
            response.text
        )
        assert str(tmp_path) not in response.text
    mixed = client.post("api/classify", files=junk + files(q=draw(2))).json()
    assert [each["label"] for each in mixed] == [None, "s2"]


@pytest.mark.parametrize(
    "headers",
    [
        {"Host": "other.example"},
        {"Host": "localhost.other.example"},
        {"Origin": "http://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site"},
        {"Sec-Fetch-Site": "same-site"},
    ],
)
def test_another_site_can_neither_read_nor_change(shared_server, headers):
    with httpx.Client(base_url=shared_server, trust_env=False) as client:
        assert client.get("api/gallery", headers=headers).status_code == 403
        assert (
            client.post("api/gallery/examples", files=files(x=draw(9)), headers=headers).status_code
            == 403
        )
        assert client.get("api/gallery", headers={"Origin": shared_server.rstrip("/")}).json() == []


def test_a_large_upload_is_refused_before_it_is_sent(shared_server):
    with socket.create_connection(("127.0.0.1", httpx.URL(shared_server).port), 10) as connection:
        head = "POST /api/classify HTTP/1.1\r\nHost: localhost\r\nContent-Type: multipart/form-data"
        connection.sendall(f"{head}\r\nContent-Length: {MAX_UPLOAD_BYTES + 1}\r\n\r\n".encode())
        assert connection.recv(100).startswith(b"HTTP/1.1 413")
    endless = (b" " * 100_000 for _ in range(21))
    response = httpx.post(f"{shared_server}api/gallery/rename", content=endless, trust_env=False)
    assert response.status_code == 413


def test_the_token_can_be_waived_on_loopback_only(cli, gallery_file):
    refusal = cli("serve", gallery_file, "--host", "0.0.0.0", "--port", 0, "--no-token", status=2)
    assert "a token is needed" in refusal.stderr


@pytest.mark.parametrize("host", ["127.0.0.1", "0.0.0.0"])
def test_a_token_is_needed(serve, gallery_file, host):
    printed = httpx.URL(serve(gallery_file, "--host", host))
    token = printed.params["token"]
    with httpx.Client(base_url=f"http://127.0.0.1:{printed.port}", trust_env=False) as client:
        for wrong in ({}, {"Authorization": "Bearer x"}, {"Authorization": "Bearer"}):
            assert client.get("api/gallery", headers=wrong).status_code == 401
        assert client.get("api/gallery", headers={"Authorization": f"Bearer {token}"}).is_success
        assert client.get("/", params={"token": token}, follow_redirects=True).is_success
        assert client.get("api/gallery").is_success


def test_renaming_merging_and_removing_can_be_undone(client):
    before, page = labels_of(client), add_page(client, page_of(ROWS))
    first = client.get(page).json()["symbols"][0]["id"]
    client.post(f"{page}/edits", json={"confirm": [first], "label": "s0"})
    client.post("api/gallery/rename", json={"old": "s0", "new": "a/../b"})
    assert client.post("api/gallery/rename", json={"old": "a/../b", "new": "s1"}).status_code == 422
    client.post("api/gallery/rename", json={"old": "a/../b", "new": "s1", "merge": True})
    assert (labels_of(client)["s1"], client.get(page).json()["symbols"][0]["label"]) == (3, "s1")
    assert client.delete("api/gallery/examples", params={"label": "s1"}).json() == {"removed": 3}
    for _ in range(3):
        assert client.post("api/gallery/undo").is_success
    assert labels_of(client) == before | {"s0": 2}
    assert client.get(page).json()["symbols"][0]["label"] == "s0"
    assert client.get("api/gallery/examples?label=s1").json()[0]["name"] == "s1.png"


def test_nothing_is_lost_when_many_add_and_ask_at_once(client, gallery_file):
    def work(number):
        client.post("api/gallery/examples", files=files(**{f"n{number}": draw(100 + number)}))
        return client.post("api/classify", files=files(q=draw(100 + number))).json()[0]["label"]

    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(work, range(40))) == [f"n{number}" for number in range(40)]
    assert len(Gallery.open(gallery_file)) == 48


def test_names_stay_text_in_an_export(client):
    answer = client.post("api/pages", files=[("files", ("=ᚠ;a=b.png", saved(page_of(ROWS))))])
    page = f"api/pages/{json.loads(answer.text)['id']}"
    for kind in ("txt", "jsonl", "xml", "png", "csv"):
        response = client.get(f"{page}/export", params={"format": kind})
        assert "''%3D%E1%9A%A0%3Ba%3Db." in response.headers["content-disposition"]
    assert response.text.splitlines()[1].startswith("'=ᚠ")


def test_all_pages_are_exported_at_once(client):
    page, _ = (add_page(client, page_of([row])) for row in ([0, 1], [2, 3]))
    text, archive = (
        client.get(f"{page}/export", params={"format": kind, "everything": True})
        for kind in ("txt", "xml")
    )
    assert text.text == "s0 s1\n\ns2 s3\n"
    names = zipfile.ZipFile(io.BytesIO(archive.content)).namelist()
    assert names == ["001-p.xml", "001-p.png", "002-p.xml", "002-p.png"]


def test_an_unknown_group_has_one_number_on_all_exported_pages(client):
    page, _ = (
        add_page(client, page_of([row] * 2)) for row in ([0, 20, 20, 1, 20], [21, 21, 20, 2, 21])
    )
    text = client.get(f"{page}/export", params={"format": "txt", "everything": True}).text
    assert text.splitlines()[::3] == ["s0 [?1] [?1] s1 [?1]", "[?2] [?2] [?1] s2 [?2]"]


def test_two_servers_on_one_gallery_lose_nothing(client, serve, gallery_file):
    page = add_page(client, page_of([[*range(8)]] * 3))
    ids = [each["id"] for each in client.get(page).json()["symbols"]]
    with connected(serve(gallery_file)) as other, ThreadPoolExecutor(4) as pool:

        def confirm(place):
            edit = {"confirm": [ids[place]], "label": f"n{place}", "revision": 0}
            return (client, other)[place % 2].post(f"{page}/edits", json=edit).status_code

        assert set(pool.map(confirm, range(24))) == {200}
        late = other.post(f"{page}/edits", json={"confirm": ids[:1], "label": "x", "revision": 0})
    assert (late.status_code, "'n0'" in late.json()["detail"]) == (409, True)
    assert [each["label"] for each in client.get(page).json()["symbols"]] == [
        f"n{n}" for n in range(24)
    ]


def test_a_file_is_read_to_its_end_and_only_once(client):
    first, *others = (Image.fromarray(page_of([[n, n + 1]])) for n in range(5))
    upload = [("files", ("book.tif", saved(first, "TIFF", save_all=True, append_images=others)))]
    with client.stream("POST", "api/pages", files=upload) as answer:
        next(answer.iter_lines())  # Then the sender leaves, as on reloading.
    for _ in range(600):
        if len(pages := client.get("api/pages").json()) == 5:
            break
        time.sleep(0.1)
    assert [each["number"] for each in pages] == [1, 2, 3, 4, 5]
    client.post("api/pages", files=upload)
    assert client.get("api/pages").json() == pages


def test_a_page_that_cannot_be_saved_is_refused(serve, gallery_file):
    size = gallery_file.stat().st_size

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    with connected(serve(gallery_file, preexec_fn=full_disk)) as client:
        answer = client.post("api/pages", files=files(p=page_of([[*range(8)]] * 6)))
        assert (answer.status_code, "disk" in answer.json()["detail"]) == (422, True)
        assert client.get("api/pages").json() == []


def test_uploaded_keys_are_labelled_and_checked_as_folders_are(client):
    unzipped = client.post(
        "api/gallery/examples", files=files(**{f"key/{n}": draw(n) for n in range(8)})
    )
    assert "name that subfolder" in unzipped.json()["detail"]
    table = [("files", ("oneglyph-labels.json", b'{"slash": "/"}'))]
    named = files(**{'"': draw(30), ".": draw(31), "slash": draw(32), "s0 ": draw(33)})
    added = client.post("api/gallery/examples", files=named + table).json()
    assert [each["label"] for each in added] == ['"', ".", "/", "s0"]
