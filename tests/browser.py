"""Chromium, for the tests that look at the report."""

import os
import shutil
import subprocess
from pathlib import Path

import pytest


def chromium(*words):
    if not (
        program := shutil.which("chromium")
        or shutil.which("chromium-browser")
        or shutil.which("google-chrome")
    ):
        pytest.skip("Chromium is not installed")
    flags = [
        "--headless",
        "--disable-gpu",
        "--disable-quic",
        "--no-first-run",
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    return subprocess.run(
        [program, *flags, f"--user-data-dir={Path('profile').resolve()}", *words],
        capture_output=True,
        text=True,
        timeout=120,
        check=True,
    ).stdout
