"""Writes the Parquet and xlsx files of the tests, from made-up data, with the writers that people use.

Run it in this folder, with pandas, pyarrow, polars, duckdb, openpyxl, xlsxwriter and LibreOffice's `soffice`.
`shop.csv` holds the same table as every `shop-*` file.
"""

import datetime as dt
import os
import random
import subprocess
import uuid
import zipfile
from decimal import Decimal

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import xlsxwriter
from openpyxl.utils.datetime import CALENDAR_MAC_1904

random.seed(1)
ROWS = 40


def column(make):
    return [make() for _ in range(ROWS)]


shop = pd.DataFrame({
    "price": column(lambda: None if random.random() < 0.2 else round(random.uniform(1, 99), 2)),
    "share": np.array(column(lambda: round(random.random(), 3)), np.float32),
    "count": np.array(column(lambda: random.randrange(-5, 50)), np.int16),
    "member": column(lambda: random.random() < 0.5),
    "city": pd.Categorical(column(lambda: random.choice(["Oslo", " Oslo ", "Bogota\u0301", "Bogot\xe1", "NA", None]))),
    "size": column(lambda: random.choice(["7", " 12.5", "1,234.5", "-", ""])),
    "note": column(lambda: random.choice(["two\nlines", 'a 5" nail', "nail, bent", "nails"])),
    "day": column(lambda: dt.date(2024, 1, 1) + dt.timedelta(random.randrange(400))),
    "label": column(lambda: random.randrange(3)),
})
shop.to_csv("shop.csv", index=False)

shop.set_axis(random.sample(range(99), ROWS)).to_parquet("shop-pandas.parquet")
table = pa.Table.from_pandas(shop).replace_schema_metadata()
small = dict(store_schema=False, write_statistics=False)
codecs = dict(zip(table.column_names, ["gzip", "brotli", "lz4", "zstd", "snappy", "none", "gzip", "lz4", "brotli"]))
pq.write_table(table, "shop-codecs.parquet", compression=codecs, row_group_size=25, write_batch_size=8,
               data_page_size=1, dictionary_pagesize_limit=64, write_page_checksum=True, **small)
encodings = {"price": "BYTE_STREAM_SPLIT", "count": "DELTA_BINARY_PACKED", "member": "RLE",
             "size": "DELTA_LENGTH_BYTE_ARRAY", "note": "DELTA_BYTE_ARRAY"}
pq.write_table(table, "shop-v2.parquet", data_page_version="2.0", use_dictionary=["city"],
               column_encoding=encodings, compression={"price": "snappy", "day": "zstd"}, **small)
pl.from_arrow(table).write_parquet("shop-polars.parquet")
duckdb.from_arrow(table).query("t", "copy t to 'shop-duckdb.parquet' (parquet_version v2)")

noon = dt.datetime(2024, 1, 31, 12, 30, 0, 250000)
types = pa.table({
    "i8": pa.array([-128, None], pa.int8()),
    "u32": pa.array([2**32 - 1, 0], pa.uint32()),
    "u64": pa.array([2**64 - 1, 0], pa.uint64()),
    "id": [2**53 + 1, -(2**53)],
    "f16": np.array([0.1, np.inf], np.float16),
    "f64": [float("nan"), 1.0],
    "cents": pa.array([Decimal("-0.05"), Decimal("12.50")], pa.decimal128(5, 2)),
    "long": pa.array([Decimal("-1234567890123456789012.5"), None], pa.decimal128(38, 10)),
    "ms": pa.array([noon, dt.datetime(1969, 12, 31)], pa.timestamp("ms")),
    "utc": pa.array([noon, None], pa.timestamp("ns", "UTC")),
    "time": [noon.time(), dt.time()],
    "uuid": pa.array([uuid.UUID(int=255 << 64).bytes, None], pa.uuid()),
    "none": pa.nulls(2),
    "tags": [[{"a": 1, "b": 2}], []],
    "blob": [b"\xff", b"ok"],
    "box": [{"w": 1, "in": {"h": None}}, {"w": 2, "in": {"h": 3.5}}],
})
pq.write_table(types, "types.parquet", **small)
pq.write_table(types.select(["ms", "cents"]), "int96.parquet", flavor="spark", store_decimal_as_integer=True, **small)
pd.DataFrame({"x": [1.5], "key": ["k"], "ok": [True]}).set_index("key").to_parquet("index.parquet")
row = np.arange(300_000)
long = pa.table({"row": row, "word": pa.array(np.array(["a", "b", "c"])[row // 70_000 % 3], mask=row % 9973 == 0)})
pq.write_table(long, "long.parquet", use_dictionary=["word"], column_encoding={"row": "DELTA_BINARY_PACKED"},
               row_group_size=110_000, compression="zstd", **small)
bomb = pa.chunked_array([pa.nulls(10**7, pa.bool_())] * 20)
pq.write_table(pa.table({"x": bomb}), "bomb.parquet", row_group_size=2**26, max_rows_per_page=2**26, **small)
texts = pa.chunked_array([pa.array(["x" * 2**20])] * 400)
pq.write_table(pa.table({"x": texts}), "swollen.parquet", use_dictionary=False, compression="zstd",
               column_encoding="DELTA_BYTE_ARRAY", **small)

# Spreadsheets have no single precision.
sheet = shop.assign(share=shop["share"].astype(str).astype(float))
sheet.to_excel("shop-xlsxwriter.xlsx", index=False, engine="xlsxwriter")
book = openpyxl.Workbook()
book.epoch = CALENDAR_MAC_1904
book.active.title = "Empty"
page = book.create_sheet("Sales")
page["A1"], page["C2"], page["D2"] = "Sales by shop", "Printed", dt.date(2025, 3, 1)
columns = [3, 4, 5, 7, 8, 9, 10, 11, 12]
for index, values in enumerate([sheet.columns, *sheet.itertuples(index=False)]):
    for at, value in zip(columns, values):
        page.cell(5 + index + (index > 10), at, None if pd.isna(value) else value)
page["P9"], page["XFD1048576"] = "ask Ann", 1
book.create_sheet("Hidden").append(["price", "label"])
book["Hidden"].sheet_state = "hidden"
book.save("shop-openpyxl.xlsx")

book = openpyxl.Workbook()
book.active.title = "Notes"
for values in [["column", "meaning"], ["x", "a length"], ["y", "twice that"]]:
    book.active.append(values)
page = book.create_sheet("Train")
page.append(["x", "y", "ratio", "when", "at", "took"])
page.append([0, "=2*A2", "=1/A2", noon, noon.time(), dt.timedelta(hours=36)])
page.append([2, "=2*A3", "=1/A3", dt.date(1999, 12, 31), dt.time(), dt.timedelta(0)])
page = book.create_sheet("New")
for values in [["x", "price"], [1.234, "2,5"], [5, "3,75"]]:
    page.append(values)
book.save("sheets-openpyxl.xlsx")
for source, target in [("sheets-openpyxl", "sheets-libreoffice"), ("shop-xlsxwriter", "shop-libreoffice")]:
    subprocess.run(["soffice", "--headless", "--convert-to", "xlsx", "--outdir", "out", f"{source}.xlsx"], check=True)
    os.replace(f"out/{source}.xlsx", f"{target}.xlsx")
os.rmdir("out")

with xlsxwriter.Workbook("odd-xlsxwriter.xlsx") as book:
    for name, rows in {
        "Zeros": [["x", "y"], [1, "=2*A2"], [2, "=2*A3"]],
        "Bare": [[], [None, 1, None, 3], [None, 4, None, 6]],
        "Stray": [[1, 2], [3, 4], [5, 6, None, None, "x"]],
        "Words": [["A list"], ["pet", "food"], ["cat", "fish"], ["cat", "fish"], ["dog", "meat"], ["dog", "fish"]],
    }.items():
        page = book.add_worksheet(name)
        for index, values in enumerate(rows):
            page.write_row(index, 0, values)
with zipfile.ZipFile("arrays.npz", "w") as archive:
    archive.writestr("x.npy", b"")

times = pd.DatetimeIndex(["2020-01-01 05:00", "2020-07-01 03:30"], tz="UTC")
zones = pd.DataFrame({"york": times.tz_convert("America/New_York"), "fixed": times.tz_convert("+05:30")})
zones.to_parquet("zones-pandas.parquet", compression="none")
boxed = pa.StructArray.from_arrays([pa.array(zones["york"])], ["york"])
pq.write_table(pa.table({"box": boxed, "fixed": pa.array(zones["fixed"])}), "zones-arrow.parquet")
deep = pa.array([1])
for _ in range(33):
    deep = pa.StructArray.from_arrays([deep], ["s"])
pq.write_table(pa.table({"s": deep}), "deep.parquet", **small)
pq.write_table(pa.table({"x": ["7", "1,234"]}), "comma.parquet", **small)
pq.write_table(pa.table({"x": ["7", "1.900", "1.000,5"]}), "marks.parquet", **small)

book = openpyxl.Workbook()
for values in [["rate", "amount"], *([row / 10, 10 + row] for row in range(1, 7)), [None, 81], [], ["Source: the shop"]]:
    book.active.append(values)
for cell in book.active["A"][:5]:
    cell.number_format = "0%"
book.save("footer.xlsx")

book = openpyxl.Workbook()
for values in [["rate", "fine", "quoted"], [0.07, 0.01234, 7], [-0.5, 0.05678, 8]]:
    book.active.append(values)
for letter, code in zip("ABC", ["0%", "0.000%;[Red]-0.000%", '0"%"']):
    for cell in book.active[letter]:
        cell.number_format = code
book.save("percent.xlsx")
# The widest header above rows of one cell. Without their names, the cells pack into a few kilobytes.
with zipfile.ZipFile("percent.xlsx") as old, zipfile.ZipFile("hollow.xlsx", "w", zipfile.ZIP_DEFLATED) as new:
    header = '<c t="inlineStr"><is><t>x</t></is></c>' * 2**14
    rows = f"<row>{header}</row>" + "<row><c><v>1</v></c></row>" * 8300
    for name in old.namelist():
        is_sheet = name.endswith("sheet1.xml")
        new.writestr(name, f"<worksheet><sheetData>{rows}</sheetData></worksheet>" if is_sheet else old.read(name))
