"""Each browser tab has a language, a switch loses nothing, and an input method keeps its keys."""

import re

import pytest
from playwright.sync_api import expect

from urbanzones.messages import Message, word


def zh(key):
    text = word(Message(key), language="zh")
    assert text != key
    return text


def switch(app, label, name):
    with app.page.expect_navigation():
        app.page.get_by_label(label, exact=True).select_option(label=name)
    app.settle()


def test_a_switch_keeps_the_work_the_view_and_the_history(app, server, town_study, visit):
    other = visit(server.url)
    app.set("Clusters (K)", 4)
    app.choose("Colour by", "Cluster")
    app.choose("POIs", "Hidden")
    app.click_zone(town_study, 5)
    app.open_tab("Clusters")
    app.zoom(2)
    extent, colours = app.extent(), app.zone_colours()

    switch(app, "Language", "中文")
    page = app.page
    expect(page.locator("html")).to_have_attribute("lang", "zh")
    assert "language=zh" in page.url and "after=" not in page.url
    expect(page.get_by_role("tab", name=zh("Clusters"), exact=True)).to_have_attribute(
        "aria-selected", "true"
    )
    expect(page.get_by_label(zh("Selected zones"))).to_contain_text(str(town_study.zone_layer["zone_id"][5]))
    expect(page.get_by_label(zh("POIs"), exact=True).locator("option:checked")).to_have_text(zh("Hidden"))
    expect(page.get_by_title(zh("Zoom in")).first).to_be_attached()
    assert app.zone_colours() == colours
    assert app.extent() == pytest.approx(extent, abs=(extent[2] - extent[0]) / 50)
    with other.changing():
        other.enter("Clusters (K)", 3)
    expect(other.page.get_by_role("button", name="Undo")).to_be_enabled()
    expect(other.page.locator(".notice")).to_contain_text("changed in another tab")

    with app.changing():
        app.click(zh("Undo"))
    expect(page.get_by_label(zh("Clusters (K)"), exact=True)).to_have_value(str(town_study.n_clusters))
    expect(page.locator(".notice")).to_be_hidden()
    switch(app, zh("Language"), "English")
    with app.changing():
        app.click("Redo")
    expect(page.get_by_label("Clusters (K)", exact=True)).to_have_value("4")


def test_the_page_follows_the_browser(browser, server):
    with browser.new_context(locale="zh-CN") as context:
        page = context.new_page()
        page.goto(server.url)
        expect(page.get_by_role("button", name=zh("Export"), exact=True)).to_be_visible()
        expect(page.locator('.header[data-busy="false"]:not([data-version="0"])')).to_be_attached()
        page.get_by_role("button", name=zh("Open or add data…")).click()
        expect(page.get_by_text(zh("Drop your files here, or"))).to_be_visible()
        expect(page.get_by_label(zh("Language"), exact=True)).to_be_disabled()


def compose(page, spelling, text, code):
    """Spell a word, and choose it with a key, with the events that Chromium sends for an input method."""
    browser = page.context.new_cdp_session(page)
    browser.send("Input.imeSetComposition", {"text": spelling, "selectionStart": 1, "selectionEnd": 1})
    key = {"code": code, "key": code.removeprefix("Digit")}
    browser.send("Input.dispatchKeyEvent", {"type": "rawKeyDown", "windowsVirtualKeyCode": 229, **key})
    browser.send("Input.insertText", {"text": text})
    browser.send("Input.dispatchKeyEvent", {"type": "keyUp", **key})


def test_an_input_method_triggers_no_shortcut_and_commits_no_half_word(app):
    page = app.page
    for opening, label in ((None, "Name of cluster 1"), ("Studies", "Title")):
        if opening:
            app.click(opening)
        field = app.settle().page.get_by_label(re.compile(f"^{label}\\s*$")).last
        field.fill("")
        version = app.settle().header.get_attribute("data-version")
        compose(page, "lao", "老", "Digit1")
        compose(page, "x", "", "Escape")
        compose(page, "cbd", "cbd", "Enter")
        compose(page, "qu", "区", "Space")
        assert app.settle().header.get_attribute("data-version") == version
        expect(field).to_be_focused()
        with app.changing():
            field.press("Enter", delay=100)  # A person holds a key for about this many milliseconds.
        expect(field).to_have_value("老cbd区")
