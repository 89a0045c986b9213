import shutil

import pandas as pd
import pytest
from playwright.sync_api import sync_playwright
from scenarios import AWKWARD

from fuzzysift.report.document import Table, to_page

# Texts in one figure that leave it, or that lie on top of each other.
CLASHES = """svg => {
    const frame = svg.getBoundingClientRect(), clashes = [];
    const slanted = text => /rotate\\(-?[1-8]/.test(text.outerHTML);
    const level = [...svg.querySelectorAll('text')].filter(text => !slanted(text));
    const boxes = level.map(t => [t.textContent, t.getBoundingClientRect()]);
    boxes.forEach(([text, a], i) => {
        if (a.left < frame.left - 3 || a.right > frame.right + 3) clashes.push(text);
        for (const [other, b] of boxes.slice(0, i)) {
            const wide = Math.min(a.right, b.right) - Math.max(a.left, b.left);
            const tall = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
            if (wide > 3 && tall > 4) clashes.push(text + ' / ' + other);
        }
    });
    return clashes;
}"""


@pytest.fixture(scope="module")
def browser():
    chromium = next(filter(None, map(shutil.which, ["chromium", "google-chrome"])), None)
    if not chromium:
        pytest.skip("needs chromium or google-chrome on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.mark.parametrize("size", [(1280, 800), (390, 844)], ids=["desktop", "phone"])
@pytest.mark.parametrize("project", ["study", "single"])
def test_the_page_reads_well(browser, request, project, size):
    address = (request.getfixturevalue(project).folder / "reports/report.html").as_uri()
    page = browser.new_page(viewport={"width": size[0], "height": size[1]})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(address)

    assert [url for url in requests if not url.startswith("data:")] == [address]
    opening = page.locator("#findings li").nth(1).bounding_box()
    assert opening["y"] + opening["height"] <= size[1]
    assert page.evaluate("document.documentElement.scrollWidth") <= size[0]
    anchors = [link.get_attribute("href") for link in page.locator("nav a").all()]
    assert len(anchors) > 3 and all(page.locator(anchor).count() == 1 for anchor in anchors)
    assert page.evaluate("[...document.images].every(i => i.naturalWidth > 0 && i.alt)")
    blocks = "[...document.body.children].map(e => e.getBoundingClientRect())"
    assert page.evaluate(f"{blocks}.every((b, i, all) => !i || b.top >= all[i - 1].bottom - 1)")


def test_no_text_in_a_figure_overlaps_or_is_cut_off(browser, study, single, request):
    folders = [study.folder / "reports", single.folder / "reports"]
    folders.append(request.config.rootpath / "reports/paper")
    page = browser.new_page()
    clashes = {}
    for path in (path for folder in folders for path in folder.rglob("*.svg")):
        page.goto(path.as_uri())
        clashes[str(path)] = page.locator("svg").evaluate(CLASHES)
    assert len(clashes) > 20
    assert {path: found for path, found in clashes.items() if found} == {}


def test_a_long_table_folds_sorts_and_prints_whole(browser, tmp_path):
    sizes = [f"{number * 37 % 41 * 100:,} (1 to 2)" for number in range(40)]
    frame = pd.DataFrame({"Name": [AWKWARD, *(f"row {n}" for n in range(39))], "Size": sizes})
    frame.loc[5, "Size"] = None
    (tmp_path / "page.html").write_text(to_page("", [], [Table("long", "", frame, most_rows=10)]))
    page = browser.new_page()
    page.goto((tmp_path / "page.html").as_uri())
    shown = page.locator("tbody tr:visible td:last-child")
    assert shown.count() == 10 and page.locator("td").first.inner_text() == AWKWARD

    in_order = sorted(frame["Size"].dropna(), key=lambda x: int(x.split()[0].replace(",", "")))
    page.get_by_role("button", name="Size").click()
    assert shown.all_inner_texts() == in_order[:10]
    page.emulate_media(media="print")
    assert shown.count() == 40
    page.emulate_media(media="screen")
    page.get_by_role("button", name="Size").click()
    page.locator("summary").click()
    assert shown.all_inner_texts() == [*in_order[::-1], "–"]
