"""Spreadsheets in and out, without Spark."""

import csv
import gzip
import io
import json

import openpyxl
import pyarrow.parquet as pq
import pytest

from avepipe import InputError, Layout, read_labels
from avepipe.cli.flags import configured
from avepipe.io.exports import unguarded, writer_for
from avepipe.io.files import replacing_file
from avepipe.io.sheets import read_sheet

HEADER = ["product_id", "title", "Brand"]
ROWS = [
    ["007", 'Poêle à frire 12" Crêpe, inoxydable', "NA"],
    ["8", "Café Solé; two\nlines", "Hobb’s"],
    ["9", "Wok", ""],
]
RISKY = ["=1+1", "+49 30", "-5", "@SUM(A1)", "'=quoted", " =spaced", "007", "1/2", "1e5"]


def as_text(rows=(HEADER, *ROWS), **dialect):
    text = io.StringIO(newline="")
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def read(path, **layout):
    header, rows = read_sheet(path, Layout(**layout), HEADER)
    return [[name.lower() for name in header], *(row.cells for row in rows)]


@pytest.mark.parametrize(
    "content",
    [
        as_text().encode(),
        as_text(lineterminator="\n").encode("utf-8-sig"),
        as_text(delimiter=";").encode("cp1252"),
        as_text(delimiter="\t").encode("utf-16"),
        as_text(quoting=csv.QUOTE_ALL).encode(),
        as_text([["Export of today"], [], [n.upper() for n in HEADER], ["", ""], *ROWS]).encode(),
        ("sep=;\r\n" + as_text(delimiter=";")).encode(),
        as_text([[*row, "", ""] for row in (HEADER, *ROWS)]).encode(),
        as_text([["Product Id", "title", "Brand"], *ROWS]).encode(),
        (as_text([HEADER, ROWS[0]]) + "\ufeff" + as_text([HEADER, *ROWS[1:]])).encode(),
        as_text().rstrip().encode(),
    ],
    ids=[
        "utf-8",
        "bom",
        "windows",
        "utf-16",
        "quoted",
        "preamble",
        "sep",
        "trailing",
        "spaced",
        "joined",
        "unterminated",
    ],
)
def test_a_file_as_people_save_it_gives_the_clean_result(tmp_path, content):
    (tmp_path / "c.csv").write_bytes(content)
    assert read(tmp_path / "c.csv") == [["product_id", "title", "brand"], *ROWS]


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Café", "cp1252"),
        ("Łyżka do butów żółta", "cp1250"),
        ("男士运动鞋 黑色", "gbk"),
        ("Кроссовки", "cp1251"),
    ],
)
def test_other_windows_code_pages_are_read(tmp_path, title, encoding):
    (tmp_path / "c.csv").write_bytes(f"product_id,title\n1,{title}\n".encode(encoding))
    assert read(tmp_path / "c.csv")[1] == ["1", title]


def test_utf8_is_never_garbled_by_what_lies_elsewhere_in_the_file(tmp_path, monkeypatch):
    (tmp_path / "c.csv").write_bytes(("title\n" + "Café Crème\n" * 200).encode() + b"Caf\xe9\n")
    with pytest.raises(InputError, match="may mix two"):
        read(tmp_path / "c.csv")
    monkeypatch.setattr("avepipe.io.csv_rows.ENCODING_SAMPLE", 100)
    (tmp_path / "c.csv").write_bytes(("title\n" + "Wok\n" * 200 + "Café\n").encode())
    assert read(tmp_path / "c.csv")[-1] == ["Café"]


def test_a_bare_inch_mark_is_text_and_an_open_quote_is_named(tmp_path):
    (tmp_path / "c.csv").write_text('product_id,title\n1,Wok 12" wide\n2,Lid 9"\n')
    assert read(tmp_path / "c.csv")[1:] == [["1", 'Wok 12" wide'], ["2", 'Lid 9"']]
    (tmp_path / "c.csv").write_text('product_id,title\n1,Lid\n2,"Wok 12\n3,Pan\n')
    with pytest.raises(InputError, match="line 3: a cell opens with a quotation mark"):
        read(tmp_path / "c.csv")


def test_a_stray_quote_that_an_inch_mark_closes_is_named(tmp_path):
    (tmp_path / "c.csv").write_text('product_id,title,Brand\n1,"Wok,A\n2,Pan,B\n3,Lid 9",C\n')
    with pytest.raises(InputError, match=r"line 2: .* runs on to line 4"):
        read(tmp_path / "c.csv")
    prose = ["1", "Wok", "Steel\nLight, flat, wide\nRed, blue, or 9"]
    (tmp_path / "c.csv").write_text(as_text([HEADER, prose]), newline="")
    assert read(tmp_path / "c.csv")[1] == prose


def test_a_file_that_was_cut_in_its_last_row_is_refused(tmp_path):
    (tmp_path / "c.csv").write_text("product_id,title,Brand\n1,Wok\n2,Stain R")
    with pytest.raises(InputError, match="cut off: its last row, on line 3, has 2 of 3 cells"):
        read(tmp_path / "c.csv")
    (tmp_path / "c.csv.gz").write_bytes(gzip.compress(as_text().encode())[:-9])
    with pytest.raises(InputError, match="Cannot unpack"):
        read(tmp_path / "c.csv.gz")


def test_the_header_settles_the_delimiter(tmp_path):
    html = ["1", "<table>\n" + "\t<td>a;b</td>\t|\t\n" * 5_000, "A"]
    (tmp_path / "c.csv").write_text(as_text([HEADER, html]), newline="")
    assert read(tmp_path / "c.csv")[1] == html


@pytest.mark.parametrize(
    ("number", "number_format", "shown"),
    [
        (0.95, "0%", "95%"),
        (0.125, "0.0%", "12.5%"),
        (1.5, '0.0" kg"', "1.5 kg"),
        (2, 'General\\ "m"', "2 m"),
        (1234.5, "#,##0.00\\ [$€-407];[Red]\\-#,##0.00", "1,234.50 €"),
        (0.75, "# ?/?", "0.75"),
    ],
)
def test_a_number_is_read_as_shown_unless_it_is_an_id(tmp_path, number, number_format, shown):
    book = openpyxl.Workbook()
    for row in (HEADER, [1001, "Wok", number]):
        book.active.append(row)
    book.active["A2"].number_format = book.active["C2"].number_format = number_format
    book.save(tmp_path / "c.xlsx")
    assert read(tmp_path / "c.xlsx")[1] == ["1001", "Wok", shown]


def test_a_catalogs_layout_does_not_reshape_the_labels(tmp_path):
    (tmp_path / "l.csv").write_text("category,title,Type\nShoes,Tan Clogs,Clogs\n")
    catalogs = {"columns": {"category": "Type"}, "header_row": 3, "delimiter": ";"}
    (tmp_path / "c.yaml").write_text(json.dumps({"catalog": "shop.csv", **catalogs}))
    config = configured(str(tmp_path / "c.yaml"), {}, offered=["labels"])
    (row,) = read_labels(tmp_path / "l.csv", config.layout)
    assert (row.product.category, row.attributes) == ("Shoes", {"Type": ["Clogs"]})
    assert configured(None, {"delimiter": ";"}, offered=["labels"]).delimiter == ";"


def test_a_shifted_row_stays_too_wide_even_if_its_last_cell_is_empty(tmp_path):
    (tmp_path / "c.csv").write_text("product_id,title,Brand\n1,Wok, red,\n2,Lid,\n3,Pan,\n")
    assert [len(cells) for cells in read(tmp_path / "c.csv")] == [3, 4, 3, 3]


def test_a_feed_that_never_quotes_can_say_so(tmp_path):
    (tmp_path / "c.tsv").write_text('product_id\ttitle\n1\t"Star" mug 12"\n')
    with pytest.raises(InputError, match="--no-quotes"):
        read(tmp_path / "c.tsv")
    assert read(tmp_path / "c.tsv", quotes=False)[1] == ["1", '"Star" mug 12"']


def test_flags_settle_what_the_file_leaves_open(tmp_path):
    (tmp_path / "c.csv").write_bytes("title\nsku|name\n1|Łyżka\n".encode("cp1250"))
    settled = read(tmp_path / "c.csv", header_row=2, encoding="cp1250", delimiter="|")
    assert settled == [["sku", "name"], ["1", "Łyżka"]]


def test_a_workbook_reads_as_it_is_shown(tmp_path):
    book = openpyxl.Workbook()
    for row in (["Price list"], HEADER, [7, "Wok", "NA"], [4006381333931, 1.5, None]):
        book.active.append(row)
    book.active["A3"].number_format = "000"
    book.save(tmp_path / "c.xlsx")
    assert read(tmp_path / "c.xlsx")[1:] == [["007", "Wok", "NA"], ["4006381333931", "1.5", ""]]
    book.create_sheet("Notes").append(["x"])
    book.save(tmp_path / "c.xlsx")
    with pytest.raises(InputError, match=r"Sheet, Notes\. Choose one with --sheet"):
        read(tmp_path / "c.xlsx")
    assert read(tmp_path / "c.xlsx", sheet="notes") == [["x"]]


def test_labels_come_with_a_column_for_each_attribute(tmp_path):
    rows = [
        ["Category", "Title", "Color", "Size", "Size (normalized)"],
        ["Shoes", "Red and Blue Clogs, EU 38", "Red | Blue", "EU 38", "38"],
        ["Shoes", "Clogs", "-", "", ""],
    ]
    (tmp_path / "l.csv").write_text(as_text(rows))
    first, second = read_labels(tmp_path / "l.csv")
    assert first.attributes == {"Color": ["Red", "Blue"], "Size": ["EU 38"]}
    assert (first.normalized, second.attributes) == ({"Size": ["38"]}, {"Color": []})


def test_exported_text_stays_text(tmp_path):
    for name in ("e.csv", "e.xlsx", "e.parquet"):
        writer_for(name)(tmp_path / name, ["=name"], [[cell] for cell in RISKY])
    cells = [cell for (cell,) in openpyxl.load_workbook(tmp_path / "e.xlsx").active]
    assert [(cell.value, cell.data_type) for cell in cells] == [(t, "s") for t in ["=name", *RISKY]]
    assert pq.read_table(tmp_path / "e.parquet")["=name"].to_pylist() == RISKY
    written = [cell for (cell,) in read(tmp_path / "e.csv")]
    assert not [cell for cell in written if cell.strip()[0] in "=+-@"]
    assert list(map(unguarded, written)) == ["=name", *RISKY]


def test_a_file_that_a_person_edited_is_never_replaced(tmp_path):
    for text in ("first", "second"):
        with replacing_file(tmp_path / "queue.csv") as draft:
            draft.write_text(text)
    (tmp_path / "queue.csv").write_text("a morning's corrections")
    with pytest.raises(InputError, match="edited since"), replacing_file(tmp_path / "queue.csv"):
        pass
