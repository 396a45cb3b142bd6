"""The page as headless Chromium lays it out."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

from fmscreen import report

from tests.support.report_cases import AWKWARD, awkward_ranking, full_ranking

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
# The page has no scripts, so one around it does the measuring, at a phone's width and a desk's.
MEASURE = """
<script>
onload = () => document.querySelector("pre").textContent = JSON.stringify(
  [...document.querySelectorAll("iframe")].map(frame => {
    const page = frame.contentDocument, root = page.documentElement;
    page.querySelectorAll("details").forEach(details => details.open = true);
    return {
      overflow: root.scrollWidth - root.clientWidth,
      images: [...page.images].map(image => image.naturalWidth && image.width / image.naturalWidth),
      addresses: [...page.querySelectorAll("[src], [srcset], [href]")].map(element =>
        ["src", "srcset", "href"].map(key => element.getAttribute(key)).join("").slice(0, 5)),
      tags: [...page.querySelectorAll("*")].map(element => element.localName),
      text: page.body.textContent,
    };
  }));
</script><pre></pre>
"""


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_the_page_stands_alone_and_fits_a_phone(tmp_path):
    pages = [report.page(make(), top=1) for make in (full_ranking, awkward_ranking)]
    frames = "".join(
        f'<iframe width="{width}" srcdoc="{html.escape(page)}"></iframe>'
        for page in pages
        for width in (360, 720, 1200)
    )
    path = tmp_path / "frames.html"
    path.write_text(f'<meta charset="utf-8">{MEASURE}{frames}', "utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    profile = f"--user-data-dir={tmp_path / 'profile'}"
    command = [CHROMIUM, *FLAGS, *as_root, profile, "--dump-dom", path.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120).stdout.decode()
    views = json.loads(html.unescape(re.search("<pre>(.+?)</pre>", dom)[1]))
    assert len(views) == 6
    for view in views:
        assert view["overflow"] == 0
        assert len(view["images"]) >= 3
        assert all(0.65 < scale < 1.3 for scale in view["images"])  # decoded, and legible
        assert set(view["addresses"]) <= {"data:", "#erro"}
        assert not {"script", "marquee", "iframe", "object"} & set(view["tags"])
    assert all(shown in views[-1]["text"] for shown in AWKWARD.values())
    assert not any(re.search(r"url\(|@import|https?:", page) for page in pages)
