#!/usr/bin/env python3
"""Time an import into a new, running directory: until it is searchable, and until it is filed.

usage: first_import.py HAMCOD FILE

It uses the default settings, so run it once beforehand to download the model.
"""
import json
import subprocess
import sys
import tempfile
import time

from search import start_server, wait_until


def count_searchable_pages(connection, token):
    connection.request("GET", "/api/v1/search?q=after:1970-01-01", headers={"Authorization": f"Bearer {token}"})
    return json.load(connection.getresponse())["total"]


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as directory:
        command = [sys.argv[1], "--data", f"{directory}/hamcod"]
        subprocess.run([*command, "user", "add", "admin@example.org", "--role", "admin"], capture_output=True, check=True)
        token = subprocess.check_output([*command, "token", "create", "admin@example.org"], text=True).strip()
        with start_server([*command, "serve", "--listen"], None) as connection:
            wait_until(lambda: count_searchable_pages(connection, token) == 0, connection)
            start = time.perf_counter()
            process = subprocess.Popen([*command, "import", sys.argv[2]])
            seconds_by_count = {}
            while process.poll() is None:
                seconds_by_count.setdefault(count_searchable_pages(connection, token), time.perf_counter() - start)
                time.sleep(0.1)
            if process.returncode:
                sys.exit(process.returncode)
            count, seconds = max(seconds_by_count.items())
            print(f"{count} pages were searchable after {seconds:.1f} s, and filed after {time.perf_counter() - start:.1f} s")


if __name__ == "__main__":
    main()
