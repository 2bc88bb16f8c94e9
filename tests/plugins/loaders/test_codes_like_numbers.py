"""IP addresses, versions and phone numbers are not quantities, even if some of them can be read as numbers."""

import pytest

from support import plaflow, write


def table(cells):
    lines = (f"{at % 7}.5,{cells[at % len(cells)]},{at % 11 % 2}\n" for at in range(200))
    return write("data.csv", "x,c,y\n" + "".join(lines))


@pytest.mark.parametrize(
    "cells",
    [
        ["195.215.20.132", "192.168.100.200", "10.0.0.1"],
        [f"192.168.100.{last}" for last in range(99, 125)],
        ["2.7", "2.10", "3.0", "2.7.1", "3.1", "3.1.0-rc1"],
        ["5551234567", "5551234568", "5559876543", "555-123-9999", "5550001111", "(555) 222-3333"],
        ["+4930123456", "+4930654321", "+34 600 100 200"],
    ],
)
def test_they_are_categories(cells):
    plaflow("new", "workflow", table(cells))
    assert f"category, {len(cells)} values" in plaflow("inspect", "data.csv").stdout


@pytest.mark.parametrize(
    "cells",
    [
        [f"{at}.25" for at in range(150)] + ["1.2.5"],
        ["1.25", "2.5", "01.05.2024", "3.75"],
        ["234.56", "99.10", "1.234.56"],
        ["120", "87", "555-123-4567", "45"],
    ],
)
def test_spoiled_numbers_are_still_asked_about(cells):
    assert "is not a number" in plaflow("inspect", table(cells), code=2).stderr


def test_large_signed_amounts_are_numbers():
    assert "category" not in plaflow("inspect", table(["+4930123456", "+250", "-1200000000"])).stdout
