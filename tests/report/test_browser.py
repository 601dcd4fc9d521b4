import shlex

import pytest
from playwright.sync_api import sync_playwright

from edgesmith.report.html import render_report
from tests.support.reports import AWKWARD, report_sections

TITLE = "</title><script>alert(1)</script>"
PHONE, LAPTOP = 360, 1280


@pytest.fixture(scope="module")
def chromium(browser):
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=browser)


@pytest.mark.parametrize(("classes", "layers"), [(2, 1), (100, 500)])
def test_the_report_reads_well_on_a_phone_and_a_laptop(chromium, tmp_path, classes, layers):
    path = tmp_path / "report.html"
    path.write_text(render_report(TITLE, report_sections(classes, layers)), encoding="utf-8")
    page = chromium.new_page()
    requests, complaints = [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("console", lambda message: complaints.append(message.text))
    page.goto(path.as_uri())

    assert [url for url in requests if not url.startswith("data:")] == [path.as_uri()]
    assert complaints == []
    assert page.inner_text("h1") == TITLE
    assert page.locator("script, b").count() == 0
    assert set(AWKWARD[:classes]) <= set(page.locator("td:first-child").all_text_contents())
    assert shlex.split(page.inner_text("pre"))[2] == AWKWARD[0] + AWKWARD[-1]
    assert page.locator("section:has(h2:text('Cost per layer')) tbody tr").count() == layers

    for width in [PHONE, LAPTOP]:
        page.set_viewport_size({"width": width, "height": 800})
        assert page.evaluate("document.documentElement.scrollWidth") == width
        assert page.evaluate("document.documentElement.scrollHeight") < 8000
        images = page.evaluate("[...document.images].map(image => [image.naturalWidth, image.width])")
        assert len(images) >= 4
        assert all(natural > 0 and shown >= 0.66 * natural for natural, shown in images)  # Text stays over 9 pixels.
    assert page.evaluate("[...document.querySelectorAll('.scroll')].every(box => box.scrollWidth <= box.clientWidth)")
