"""Remakes report.png from the demo: `python docs/screenshot.py`, with Chromium on PATH."""

import shutil
import subprocess
import sys
from io import BytesIO
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

WIDTH = 1100
DEMO = [sys.executable, "-m", "ctxaudit", "demo", "--format", "html"]

with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": WIDTH, "height": 800}, device_scale_factor=2)
    page.set_content(subprocess.check_output(DEMO, encoding="utf-8"))
    chart = page.locator("#money .cards .card").nth(1).bounding_box()
    top = {"x": 0, "y": 0, "width": WIDTH, "height": chart["y"] + chart["height"] + 11}
    picture = Image.open(BytesIO(page.screenshot(clip=top, full_page=True)))
palette = picture.quantize(256, Image.Quantize.MAXCOVERAGE, kmeans=1)
palette.save(Path(__file__).with_name("report.png"), optimize=True)
