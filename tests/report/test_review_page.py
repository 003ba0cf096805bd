"""The review page in a real browser."""

import shutil

import pytest
from helpers import cli, feed, row, table
from importers import load

from avepipe.report.review_page import MOST_QUESTIONS, render_review
from avepipe.schema.schema import Schema

pytestmark = pytest.mark.browser
SCRIPT = "=</script><img src=x onerror=document.title=1> &lt;b&gt;"


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    program = shutil.which("chromium") or shutil.which("google-chrome")
    assert program, "install Chromium"
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(offline=True)
        errors, requests = [], []
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", lambda request: requests.append(request.url))
        yield page
        assert (errors, [url for url in requests if not url.startswith(("file:", "blob:"))]) == (
            [],
            [],
        )


def press(page, keys):
    for key in keys:
        page.keyboard.press(key)


def test_answers_from_the_page_publish_a_sample(capsys, spark, tmp_path, page):
    rows = [row(f"h{n}", f"{SCRIPT} {n} Red hat", description="<p>Slim fit</p>") for n in range(30)]
    schema = {"attributes": {"Color": {"values": ["Red", "Tan"]}, "Fit": {"values": ["Slim"]}}}
    flags = ["--catalog", feed(tmp_path, rows), "--schema", feed(tmp_path, [schema])]
    assert cli(capsys, "fill", *flags, "--out", tmp_path / "out")[0] == 0
    page.goto((tmp_path / "out/review.html").as_uri())
    assert (page.inner_text("#heading"), page.inner_text("#title mark")) == ("Color", "Red")
    assert (page.title(), page.locator("img").count()) == ("Review · avepipe", 0)

    press(page, "a" * 8 + "ru" + "a")
    assert page.inner_text("#progress") == "9 of 9 right. One more publishes 30 values."
    page.reload()
    press(page, "a")
    assert page.inner_text("#news") == "Color: 10 of 10 right. That publishes 30 values."
    assert (page.inner_text("#heading"), page.inner_text("#description mark")) == ("Fit", "Slim")
    press(page, "rr")
    press(page, "c")
    page.keyboard.type("Loose and roomy\n")
    assert "0 of 3 right. Too many are wrong" in page.inner_text("#news")

    assert page.inner_text("#progress") == "27 questions left."
    page.select_option("#entries", "Slim")
    page.click("#correct button")
    press(page, "ea")
    assert page.is_visible("#done")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(tmp_path / "out" / download.value.suggested_filename)
    assert load(tmp_path / "out/answers.csv")[0]["title"].startswith("'=</script>")
    assert "Took 40 new answers" in cli(capsys, "fill", *flags, "--out", tmp_path / "out")[1]
    values = [each["value"] for each in table(tmp_path / "out/warehouse", "enriched_catalog")]
    assert [values.count(value) for value in ("Red", "Slim", "Loose and roomy")] == [30, 27, 1]


def test_a_full_page_works(tmp_path, page):
    question = {"category": "c", "suggestion": "Red", "reason": "below the target precision"}
    question |= {"products": "1", "title": "Red hat", "description": "Long text. " * 500}
    rows = [
        question | {"product_id": str(n), "attribute": f"A{n % 300}"} for n in range(MOST_QUESTIONS)
    ]
    (tmp_path / "page.html").write_text(render_review(rows, [], Schema(), "w"), encoding="utf-8")
    page.goto((tmp_path / "page.html").as_uri())
    press(page, "ea")
    assert page.inner_text("#total") == "14 answers so far."
