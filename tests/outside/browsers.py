"""Starts a browser with a new profile. VASTMAP_BROWSER is chromium, firefox or webkit."""

import contextlib
import json
import os
import signal
import subprocess
from pathlib import Path

NAME = os.environ.get("VASTMAP_BROWSER", "chromium")
FIREFOX_PREFERENCES = {
    "webgl.force-enabled": True,
    "browser.shell.checkDefaultBrowser": False,
    "browser.aboutwelcome.enabled": False,
    "browser.preonboarding.enabled": False,
    "termsofuse.bypassNotification": True,
    "datareporting.policy.dataSubmissionEnabled": False,
    # It is to reach nothing but the test's server.
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "network.trr.mode": 5,
}


def chromium(folder, window="headless window-size=1200,900"):
    flags = f"{window} disable-quic no-first-run disable-background-networking disable-component-update"
    flags += " disable-sync hide-scrollbars"
    flags += " no-sandbox" * (os.geteuid() == 0)
    return ["chromium", *(f"--{flag}" for flag in flags.split()), f"--user-data-dir={folder}/profile"]


def command_of(folder):
    """Firefox and WebKit have WebGL only on a display."""
    if NAME == "chromium":
        return [
            *chromium(folder),
            "--use-angle=swiftshader",
            "--enable-unsafe-swiftshader",
            "--disable-gpu-compositing",
        ]
    display = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1000x800x24"]
    if NAME == "webkit":
        return [*display, next(Path("/usr/lib").glob("*/webkit2gtk-4.*/MiniBrowser"))]
    lines = [f"user_pref({json.dumps(name)}, {json.dumps(value)});" for name, value in FIREFOX_PREFERENCES.items()]
    (folder / "profile/user.js").write_text("\n".join(lines))
    return [*display, "firefox-esr", "--no-remote", "--profile", folder / "profile"]


@contextlib.contextmanager
def showing(url, folder):
    (folder / "profile").mkdir(exist_ok=True)
    env = {**os.environ, "HOME": str(folder / "profile")}
    with (
        (folder / "profile/output.txt").open("w") as output,
        subprocess.Popen(
            [*command_of(folder), url], stdout=output, stderr=output, env=env, start_new_session=True
        ) as browser,
    ):
        try:
            yield
        finally:
            os.killpg(browser.pid, signal.SIGTERM)


def window_command(folder, url):
    """Chromium, with a window that is all the page's. Mesa draws it several times as fast as Chromium's own software."""
    window = "window-size=960,640 test-type use-angle=gl ignore-gpu-blocklist"
    return [*chromium(folder, window), f"--app={url}"]
