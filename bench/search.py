#!/usr/bin/env python3
"""Time the same searches on HAMCOD and Meilisearch, one at a time over a kept-alive connection.

usage: search.py HAMCOD MEILISEARCH ROWS.jsonl.gz

Both engines run on loopback and return 20 results. Queries are made from sampled titles.
"""
import contextlib
import gzip
import http.client
import json
import os
import random
import re
import socket
import statistics
import subprocess
import sys
import tempfile
import time
import urllib.parse

TITLE_COUNT = 500
START_TIMEOUT_SECONDS = 600


def build_queries(rows):
    """Return a list of queries for each kind."""
    titles = [re.findall(r"\b[a-z]{5,}\b", row.get("title", "").lower())[:3] for row in rows]
    titles = random.Random(1).sample([words for words in titles if len(words) >= 2], TITLE_COUNT)
    return {
        "one word": [words[0] for words in titles],
        "title words": [" ".join(words) for words in titles],
        "typo": [" ".join([words[0][:2] + words[0][2] + words[0][2:], *words[1:]]) for words in titles],
        "prefix": [" ".join([*words[:-1], words[-1][:3]]) for words in titles],
        "extra word": [" ".join([*words, other[0]]) for words, other in zip(titles, reversed(titles))],
    }


def request_json(connection, path, body=None):
    method = "GET" if body is None else "POST"
    connection.request(method, path, body and json.dumps(body), {"Content-Type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    if response.status >= 400:
        raise RuntimeError(f"{method} {path} returned {response.status}: {content[:200]}")
    return json.loads(content)


def wait_until(condition, connection):
    deadline = time.monotonic() + START_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        try:
            if condition():
                return
        except OSError:
            connection.close()
        time.sleep(0.2)
    raise TimeoutError(f"the server was not ready within {START_TIMEOUT_SECONDS} s")


@contextlib.contextmanager
def start_server(command, directory):
    """Run `command` with a free loopback address appended, and yield a connection to it."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{probe.getsockname()[1]}"
    process = subprocess.Popen([*command, address], cwd=directory, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        yield http.client.HTTPConnection(address)
    finally:
        process.terminate()
        process.wait()


def print_timings(engine, queries, connection, path):
    cells = []
    for texts in queries.values():
        durations = []
        for text in texts:
            start = time.perf_counter()
            request_json(connection, f"{path}?q={urllib.parse.quote(text)}")
            durations.append(1000 * (time.perf_counter() - start))
        cells.append(f"{statistics.median(durations):.1f}; {statistics.quantiles(durations, n=100)[98]:.1f}")
    print(f"| {engine} | {' | '.join(cells)} |", flush=True)


def main():
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    hamcod, meilisearch, rows_path = map(os.path.abspath, sys.argv[1:])
    with gzip.open(rows_path, "rt") as lines:
        rows = [json.loads(line) for line in lines]
    queries = build_queries(rows)
    print(f"| ms: median; p99 | {' | '.join(queries)} |\n|{'---|' * (len(queries) + 1)}")
    os.environ["HAMCOD_EMBEDDINGS"] = "false"
    with tempfile.TemporaryDirectory() as directory:
        command = [hamcod, "--data", f"{directory}/hamcod"]
        subprocess.run([*command, "import", rows_path], capture_output=True, check=True)
        with start_server([*command, "serve", "--listen"], directory) as connection:
            wait_until(lambda: request_json(connection, "/api/v1/model")["pending"] == 0, connection)
            print_timings("HAMCOD", queries, connection, "/api/v1/search")
        with start_server([meilisearch, "--no-analytics", "--http-addr"], directory) as connection:
            wait_until(lambda: request_json(connection, "/health"), connection)
            fields = ("title", "description", "url")
            documents = [{"id": index, **{key: row.get(key, "") for key in fields}} for index, row in enumerate(rows)]
            task_id = request_json(connection, "/indexes/pages/documents?primaryKey=id", documents)["taskUid"]
            wait_until(lambda: request_json(connection, f"/tasks/{task_id}")["status"] == "succeeded", connection)
            print_timings("Meilisearch", queries, connection, "/indexes/pages/search")


if __name__ == "__main__":
    main()
