"""Who may see and do what on a shared machine."""

import os
import re
import socket
import subprocess
import sys

import pytest
from playwright.sync_api import expect


@pytest.fixture
def started():
    """Run the dashboard as a user would, and give the two lines that it prints."""
    servers = []

    def start(*arguments):
        hidden = ("TRUSTSKIN_TOKEN", "DISPLAY", "WAYLAND_DISPLAY")
        environment = {name: value for name, value in os.environ.items() if name not in hidden}
        command = [sys.executable, "-m", "trustskin_core", *map(str, arguments)]
        environment["SSH_CONNECTION"] = "yes"
        servers.append(
            subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment)
        )
        return servers[-1].stdout.readline(), servers[-1].stdout.readline()

    yield start
    for server in servers:
        server.kill()
        server.communicate()


def test_only_the_printed_link_opens_the_study(started, london_explained, new_page):
    announced, tunnel = started("view", london_explained.folder.path)
    link, base, port = re.search(
        r"((http://127\.0\.0\.1:(\d+))/\?token=\w{40}) ", announced
    ).groups()
    assert f"ssh -N -L {port}:127.0.0.1:{port} " in tunnel

    page = new_page(token=False)
    page.goto(f"{base}/data?token=guess")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Study: demo")
    expect(page.get_by_test_id("stMain")).to_contain_text("Without the token")
    assert page.get_by_test_id("stMain").get_by_role("textbox").count() == 0
    page.goto(f"{base}/review")
    expect(page.locator(".marker").get_by_role("button", name="Wrong label")).to_be_disabled()
    assert page.request.get(f"{base}/tuner/guess/portrait/0").status == 404

    page.goto(link + "&set=hl.dark%3D40")
    expect(page.get_by_test_id("stSidebar")).to_contain_text("Study: explained")
    assert page.url == f"{base}/?set=hl.dark%3D40"


def test_a_second_dashboard_takes_the_next_free_port(started):
    ports = [re.search(r":(\d+)/", started()[0])[1] for _ in range(2)]
    assert ports[0] != ports[1]
    for port in ports:
        socket.create_connection(("127.0.0.1", int(port))).close()


@pytest.mark.parametrize("writable", [False, True])
def test_beyond_loopback_it_is_read_only_unless_told_and_opens_no_other_file(page, serve, writable):
    url = serve("demo", "--host", "0.0.0.0", *(["--writable"] if writable else []))
    page.goto(url + "/review")
    expect(page.locator(".marker").get_by_role("button", name="Wrong label")).to_be_enabled(
        enabled=writable
    )
    page.goto(url + "/data")
    expect(page.get_by_test_id("stMain")).to_contain_text("its own study and nothing else")
    assert page.get_by_test_id("stMain").get_by_role("textbox").count() == 0
    page.goto(url + "/face")
    expect(page.locator("figure img").first).to_be_visible()
    assert page.get_by_text("Upload a photo").count() == 0
