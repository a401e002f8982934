#!/usr/bin/env python3
"""Write 10,000 pages in each import format, and time `hamcod import` on each, by words.

usage: import_formats.py HAMCOD PAGES.jsonl.gz

Each row of PAGES needs `url`, `title`, `description` and `category`.
"""
import csv
import gzip
import io
import json
import os
import random
import struct
import subprocess
import sys
import tempfile
import time
import zipfile
from collections import defaultdict
from html import escape
from pathlib import Path

PAGE_COUNT = 10_000
UNIX_TIME, ISO_TIME = 1_614_834_367, "2021-03-04T05:06:07Z"


def format_csv(header, rows):
    output = io.StringIO()
    csv.writer(output).writerows([header.split(","), *rows])
    return output.getvalue()


def create_zip(name, text):
    output = io.BytesIO()
    with zipfile.ZipFile(output, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr(name, text)
    return output.getvalue()


def encode_jsonlz4(text):
    """Encodes `text` as one LZ4 run of literals."""
    data = text.encode()
    full_count, remainder = divmod(len(data) - 15, 255)
    return b"mozLz40\0" + struct.pack("<I", len(data)) + b"\xf0" + b"\xff" * full_count + bytes([remainder]) + data


def generate_files(pages):
    """Returns each file's content by its name. A page is (url, title, description, category)."""
    groups = defaultdict(list)
    for page in pages:
        groups[page[3]].append(page)
    escaped = {name: [[escape(value) for value in page] for page in group] for name, group in groups.items()}

    def format_markup(category_template, link_template):
        return "".join(category_template.format(escape(name), "".join(link_template.format(*page) for page in group)) for name, group in escaped.items())

    def format_json(create_record):
        return json.dumps([create_record(*page) for page in pages])

    bookmarks = "<!DOCTYPE NETSCAPE-Bookmark-file-1>\n<DL><p>\n" + format_markup("<DT><H3>{}</H3><DL><p>\n{}</DL><p>\n", '<DT><A HREF="{}">{}</A><DD>{}\n') + "</DL>"
    firefox = json.dumps({"root": "placesRoot", "type": "text/x-moz-place-container", "children": [
        {"title": name, "children": [{"uri": url, "title": title} for url, title, _, _ in group]} for name, group in groups.items()]})
    pocket = format_csv("title,url,time_added,tags,status", [(title, url, UNIX_TIME, name, "unread") for url, title, _, name in pages])
    return {
        "bookmarks.html": bookmarks,
        "safari.zip": create_zip("Bookmarks.html", bookmarks),
        "chrome.json": json.dumps({"version": 1, "roots": {"other": {"name": "Other bookmarks", "children": [
            {"name": name, "children": [{"url": url, "name": title} for url, title, _, _ in group]} for name, group in groups.items()]}}}),
        "firefox.json": firefox,
        "firefox.jsonlz4": encode_jsonlz4(firefox),
        "bookmarks.xbel": "<xbel>" + format_markup("<folder><title>{}</title>{}</folder>", '<bookmark href="{}"><title>{}</title><desc>{}</desc></bookmark>') + "</xbel>",
        "pocket.zip": create_zip("part_000000.csv", pocket),
        "pocket.html": "<!DOCTYPE html><title>Pocket Export</title><h1>Unread</h1><ul>" + format_markup("{1}", '<li><a href="{0}" time_added="1614834367" tags="{3}">{1}</a></li>\n') + "</ul>",
        "pinboard.xml": "<posts>" + format_markup("{1}", '<post href="{}" description="{}" extended="{}" tag="{}"/>\n') + "</posts>",
        "pinboard.json": format_json(lambda url, title, text, name: {"href": url, "description": title, "extended": text, "tags": name, "time": ISO_TIME}),
        "wallabag.json": format_json(lambda url, title, text, name: {"url": url, "title": title, "content": f"<p>{escape(text)}</p>", "tags": [name], "is_archived": 0, "is_starred": 0}),
        "omnivore.json": format_json(lambda url, title, text, name: {"url": url, "title": title, "description": text, "labels": [name], "slug": "page", "savedAt": ISO_TIME}),
        "delicious.json": format_json(lambda url, title, text, name: {"url": url, "title": title, "description": text, "tags": [name], "created": UNIX_TIME, "owner": "me", "others": 0}),
        "karakeep.json": json.dumps({
            "bookmarks": [{"title": title, "note": text, "lists": [name], "content": {"type": "link", "url": url}} for url, title, text, name in pages],
            "lists": [{"id": name, "name": name} for name in groups]}),
        "linkwarden.json": json.dumps({"username": "me", "collections": [
            {"id": index, "name": name, "links": [{"url": url, "name": title, "description": text} for url, title, text, _ in group]}
            for index, (name, group) in enumerate(groups.items())]}),
        "instapaper.csv": format_csv("URL,Title,Selection,Folder,Timestamp", [(*page, UNIX_TIME) for page in pages]),
        "raindrop.csv": format_csv("url,title,excerpt,folder,note,created", [(*page, "", ISO_TIME) for page in pages]),
        "zotero.csv": format_csv("Key,Item Type,Url,Title,Abstract Note,Manual Tags", [(index, "webpage", *page) for index, page in enumerate(pages)]),
        "libguides.csv": format_csv("URL,Name,Description,Subjects,Alt. Names / Keywords", [(*page, "") for page in pages]),
        "onetab.txt": "".join(f"{url} | {title}\n" for url, title, _, _ in pages),
        "buku.md": "".join(f"- [{title.replace('[', '(').replace(']', ')')}](<{url}>) <!-- TAGS: {name} -->\n" for url, title, _, name in pages),
    }


def main():
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    with gzip.open(sys.argv[2], "rt") as lines:
        rows = random.Random(0).sample([json.loads(line) for line in lines], PAGE_COUNT)
    pages = [(row["url"], row["title"], row["description"], " ".join(row["category"][:2])) for row in rows]
    for name, content in generate_files(pages).items():
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory, name)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
            command = [sys.argv[1], "--data", f"{directory}/hamcod", "--json", "import", path]
            start = time.perf_counter()
            result = subprocess.run(command, env={**os.environ, "HAMCOD_EMBEDDINGS": "false"}, capture_output=True, text=True)
            seconds = time.perf_counter() - start
            if result.returncode:
                sys.exit(f"{name}: {result.stderr}")
            report = json.loads(result.stdout)
            print(f"{name:16} {report['format']:22} {report['read']:6} read {report['skipped']:3} skipped {seconds:5.2f} s", flush=True)


if __name__ == "__main__":
    main()
