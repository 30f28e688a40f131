"""Getting about the dashboard as a user does."""

from urllib.parse import parse_qs, urlsplit

from playwright.sync_api import expect

from pages.widgets.navigation import JOB_OF, NAVIGATION, WHOLE_SCREEN


def menu(page, job):
    return page.get_by_test_id("stTopNavLink").filter(has_text=job)


def go_to(page, name):
    """Open the page with this address through the menu, and the row of its job's parts."""
    parts = NAVIGATION[JOB_OF[name]]
    menu(page, JOB_OF[name]).click()
    if name != next(iter(parts)):
        row = "[data-testid=stMain]" if next(iter(parts)) in WHOLE_SCREEN else ".st-key-parts"
        page.locator(row).get_by_role("link", name=parts[name], exact=True).click()
    page.wait_for_url(lambda url: urlsplit(url).path == f"/{name}", wait_until="commit")


def query(page):
    return parse_qs(urlsplit(page.evaluate("location.href")).query)


def expect_query(page, **wanted):
    for _ in range(600):
        if query(page) == wanted:
            break
        page.wait_for_timeout(100)
    assert query(page) == wanted, query(page)


def settled(page, idle_ms=700):
    """Drawn, and idle for long enough that nothing is on its way."""
    page.wait_for_function(
        """idleMs => {
            const idle = document.querySelector('[data-test-script-state=notRunning]')
                && document.querySelector('[data-testid=stSidebar] h3, [data-testid=stAlert]');
            if (!idle || window.idleAt !== location.href) window.idleSince = performance.now();
            window.idleAt = location.href;
            return performance.now() - window.idleSince > idleMs && !(window.idleAt = null);
        }""",
        arg=idle_ms,
        polling=50,
    )
    expect(page.get_by_text("could not draw this page")).to_have_count(0)


def choose(page, label, option):
    box = page.get_by_role("combobox", name=label, exact=True)
    # An open list closes when the page scrolls, so the scrolling must be over before the click.
    box.scroll_into_view_if_needed()
    page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))")
    box.click()
    page.get_by_role("option", name=option, exact=True).click()


def upload(page, label, files):
    box = page.get_by_test_id("stFileUploader").filter(has_text=label)
    # Streamlit drops its answer to an upload's first request if a run starts at that moment.
    settled(page, 200)
    with page.expect_response(lambda response: "upload_file" in response.url):
        box.locator("input[type=file]").set_input_files(files)
