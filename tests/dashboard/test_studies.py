"""Saving, switching between and managing studies, in Chromium."""

import re
import shutil

from playwright.sync_api import expect

from tests.dashboard.driving import Server
from tests.dashboard.test_data_panel import drop
from urbanzones import Study
from urbanzones.io.study_file import read_summary

K = "Clusters (K)"


def test_studies_are_switched_renamed_searched_and_deleted(visit, town_file, tmp_path):
    with Server(mine := shutil.copy(town_file, tmp_path), home=tmp_path) as server:
        app = visit(server.url)
        page, listed = app.page, app.page.get_by_label("Saved studies").locator("option")
        app.set(K, 3)
        app.open_study(0)
        expect(page.get_by_label(K)).to_have_value("6")
        (fresh,) = (tmp_path / "studies").glob("*.uzs")
        for go, address, k in ((page.go_back, "", "3"), (page.go_forward, f"?study={fresh.stem}", "6")):
            with app.changing():
                go()
            expect(page).to_have_url(f"{server.url}/{address}")
            expect(page.get_by_label(K)).to_have_value(k)

        app.click("Studies")
        expect(listed).to_have_count(2)
        page.get_by_role("dialog").get_by_label("Title", exact=True).fill("<b>Second</b> try")
        app.click("Rename")
        expect(listed.first).to_contain_text("<b>Second</b> try")
        assert read_summary(fresh).title == "<b>Second</b> try"
        for text, deletable in (("town.UZS", False), ("try second", True)):
            page.get_by_label("Search").fill(text)
            expect(page.get_by_role("button", name="Delete…")).to_be_enabled(enabled=deletable)
            expect(listed).to_have_count(1)
        app.click("Delete…")
        expect(page.get_by_text("It is open now, and will be closed.")).to_be_visible()
        assert fresh.exists()
        with app.changing():
            app.click("Delete for good")
        expect(page).to_have_url(f"{server.url}/")
        assert not list((tmp_path / "studies").glob("*.uzs"))
        assert Study(mine).n_clusters == 3
        assert "Traceback" not in server.log

        server.kill()
        expect(lost := page.get_by_role("alertdialog")).to_contain_text("connection to urbanzones is lost")
        for _ in range(3):
            page.keyboard.press("Escape")
        expect(lost).to_be_visible()
        assert lost.evaluate("dialog => dialog.matches(':modal')")
        app.errors[:] = [error for error in app.errors if not re.search("(?i)websocket|not connected", error)]


def test_an_unsaved_change_outlasts_a_switch_of_study(visit, town_file, tmp_path):
    with Server(mine := shutil.copy(town_file, tmp_path), home=tmp_path) as server:
        app, folder = visit(server.url), tmp_path / "studies"
        notice = app.page.locator(".notice")
        shutil.rmtree(folder)
        folder.touch()
        app.set(K, 3)
        expect(notice).to_contain_text("because a file is in its way")
        app.click("Studies")
        app.click("Start afresh (keeps the present work)")
        expect(notice).to_contain_text("so this study stays open")
        expect(notice.get_by_role("button", name="Switch without saving")).to_be_visible()

        folder.unlink()
        app.click("Try again")
        expect(notice).to_be_hidden()
        expect(app.header).to_have_attribute("data-saving", "saved")
        expect(app.page.get_by_label(K)).to_have_value("3")
        assert Study(mine).n_clusters == 3
        assert "Traceback" not in server.log
        app.page.goto("about:blank")


def test_an_added_layer_stays_in_the_served_file(visit, town_study, town_file, tmp_path):
    labels = town_study.zone_layer[["zone_id"]][:40].assign(label=["harbour", "campus"] * 20)
    labels.to_csv(table := tmp_path / "labels.csv", index=False)
    with Server(mine := shutil.copy(town_file, tmp_path), home=tmp_path) as server:
        app = visit(server.url)
        drop(app, table)
        with app.changing():
            app.click("Add to this study")
        shown = [value.split(", cluster")[0] for value in app.reload().zone_values()]
        assert shown == town_study.variant(labels=labels).mapped["function"].tolist()
        assert "harbour" in shown
        app.page.goto("about:blank")
    assert Study(mine).given_labels[:40].tolist() == labels["label"].tolist()
    assert not list((tmp_path / "studies").glob("*.uzs"))
