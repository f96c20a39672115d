"""The Data tab's box plots and printed correlations."""

import csv
import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from tests.browser.test_own_data import DROP, train
from tests.browser.test_panels import from_menu, panel

NAME = "=<b>size</b>"


def test_an_awkward_table_has_pandas_numbers_and_its_names_stay_text(tab):
    rows = pd.Series(range(60))
    table = pd.DataFrame(
        {NAME: (rows / 8).where(rows < 59, 500), "gaps": (rows % 7 - rows / 4).where(rows % 9 > 0)}
    )
    table = table.assign(kind=["<i>a", "b"] * 30, price=rows * 2.5 + rows % 5)
    tab.page.evaluate(DROP, table.to_csv(index=False))
    train(tab)
    tab.send("pause")
    tab.show("Data")
    printed = [f"{r:.2f}".replace("-", "−") for r in table.corr(numeric_only=True).to_numpy().ravel()]
    expect(panel(tab, "correlations").locator("tbody td")).to_have_text(printed)
    expect(panel(tab, "correlations").get_by_role("rowheader").first).to_have_text(f"1 · {NAME}")

    boxes = panel(tab, "boxes")
    boxes.scroll_into_view_if_needed()
    expect(boxes.locator(".ytick")).to_have_text(["price", NAME, "gaps"])
    tab.control("Column of the box plots").select_option(label=NAME)
    tab.control("Split the boxes").select_option(label="By kind")
    expect(boxes.locator(".ytick")).to_have_text(["<i>a", "b"])
    expect(boxes.locator(".xtitle")).to_have_text(NAME)
    expect(boxes.locator("path.box")).to_have_count(2)
    expect(boxes).to_contain_text("1 outlier")
    assert tab.serious_findings() == []
    with tab.page.expect_download() as download:
        from_menu(tab, "boxes", "Save as CSV")
    saved = csv.DictReader(io.StringIO(download.value.path().read_text("utf-8-sig")))
    assert {row["box"]: float(row["median"]) for row in saved} == pytest.approx(
        table.groupby("kind")[NAME].median().to_dict()
    )

    tab.open({"data": {"name": "penguins"}})  # it lacks the chosen columns
    boxes.scroll_into_view_if_needed()
    expect(tab.control("Column of the box plots")).to_have_value("standardised")
    expect(boxes.locator("path.box")).to_have_count(5)
