import openpyxl
import pytest


@pytest.fixture
def sheet(tmp_path):
    def write_sheet(text, name="units.csv"):
        (path := tmp_path / name).write_bytes(text.encode())
        return path

    return write_sheet


@pytest.fixture
def workbook(tmp_path):
    def write_workbook(name="units.xlsx", **tabs):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for title, rows in tabs.items():
            tab = book.create_sheet(title)
            for row in rows:
                tab.append(row)
        (path := tmp_path / name).parent.mkdir(exist_ok=True)
        book.save(path)
        return path

    return write_workbook
