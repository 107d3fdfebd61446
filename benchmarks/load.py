"""The server under load, and the review page with 5,000 symbols.

Usage: python benchmarks/load.py FOLDER        (as benchmarks/inputs.py fills it)
"""

import http.client
import itertools
import json
import shutil
import statistics
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import sync_playwright
from processes import serving

CLIENTS, SECONDS = 16, 30
FRAME_TIMES = """async () => {
    const canvas = document.querySelector("#viewer canvas"), times = [];
    for (let frame = 0; frame < 120; frame++) {
        canvas.dispatchEvent(new WheelEvent("wheel", {deltaY: frame % 60 < 30 ? -15 : 15}));
        times.push(await new Promise(requestAnimationFrame));
    }
    return times.slice(1).map((time, frame) => time - times[frame]);
}"""


class Client:
    """On the standard library, since a heavier client would take the server's cores."""

    def __init__(self, server):
        self.connection = http.client.HTTPConnection(urlsplit(server.address).netloc)

    def post(self, route, path):
        disposition = f'form-data; name="files"; filename="{path.name}"'
        head = f"--cut-here\r\nContent-Disposition: {disposition}\r\n\r\n"
        body = head.encode() + path.read_bytes() + b"\r\n--cut-here--\r\n"
        started = time.perf_counter()
        self.connection.request(
            "POST",
            f"/api/{route}",
            body,
            {"Content-Type": "multipart/form-data; boundary=cut-here"},
        )
        response = self.connection.getresponse()
        rows = json.load(response)
        assert response.status == 200, rows
        return time.perf_counter() - started, rows


def until(end, server, route, files):
    client = Client(server)
    return [
        client.post(route, path)
        for path in itertools.takewhile(lambda _: time.monotonic() < end, files)
    ]


def spread(answers):
    times = [1000 * seconds for seconds, _ in answers]
    return f"median {statistics.median(times):.1f} ms, slowest {max(times):.0f} ms"


def under_load(server, folder):
    files = sorted((folder / "drawings").rglob("*.png"))
    with ThreadPoolExecutor(CLIENTS + 1) as pool:
        end = time.monotonic() + 5
        reading = pool.submit(
            until, end, server, "transcribe", itertools.repeat(folder / "page.jpg")
        )
        meanwhile = until(end, server, "classify", itertools.cycle(files))
        print(f"| One client, while A4 pages are transcribed | {spread(meanwhile)} |")
        reading.result()

        end = time.monotonic() + SECONDS
        adding = pool.submit(until, end, server, "gallery/examples", files)
        asking = [
            pool.submit(until, end, server, "classify", itertools.cycle(files[n::CLIENTS]))
            for n in range(CLIENTS)
        ]
        answers = [each for client in asking for each in client.result()]
    rate = f"{len(answers) / SECONDS:.0f} a second"
    print(f"| {CLIENTS} clients, while another adds examples | {rate}, {spread(answers)} |")
    added = {rows[0]["label"] for _, rows in adding.result()}
    connection = Client(server).connection
    connection.request("GET", "/api/gallery")
    kept = added & {each["label"] for each in json.load(connection.getresponse())}
    print(f"| Examples added meanwhile, and found afterwards | {len(added)}, {len(kept)} |")


def in_the_browser(server, page):
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        tab.goto(f"{server.address}#review")
        with tab.expect_file_chooser() as chooser:
            tab.locator("#choose-pages").click()
        chooser.value.set_files(page)
        tab.locator("#transcript .selected").wait_for(timeout=120_000)
        frames, corrections = tab.evaluate(FRAME_TIMES), []
        for count in range(1, 6):
            started = time.perf_counter()
            tab.keyboard.type("1\n")
            tab.locator("#review-progress", has_text=f" {count} confirmed").wait_for()
            corrections.append(time.perf_counter() - started)
    rate, wait = 1000 / statistics.mean(frames), statistics.median(corrections)
    print(f"| 5,000 symbols in Chromium, zooming | {rate:.0f} frames a second |")
    print(f"| The same, from a correction to the new reading | {wait:.2f} s |")


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    print("| Server | Result |\n|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        with serving(shutil.copy(folder / "page.gallery", scratch)) as server:
            under_load(server, folder)
        with serving(shutil.copy(folder / "digits.gallery", scratch)) as server:
            in_the_browser(server, folder / "digits.png")
