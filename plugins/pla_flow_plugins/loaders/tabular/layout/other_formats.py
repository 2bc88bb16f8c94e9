"""Recognises a file that is not a table of text, to name its format and a way out."""

import re

from pla_flow import DataError

NEW_WORKBOOK, OLD_WORKBOOK = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
IDX = rb"\x00\x00[\x08\x09\x0b-\x0e][\x01-\x08]"
_SAVE = "Save its table as CSV or Parquet"
_WEB_PAGE = "a web page. If a download gave it, download the data file itself. If it shows a table, save that as CSV"
# The pattern of a file's first bytes, and what to say.
_SIGNATURES = {
    NEW_WORKBOOK + rb".{26}\w+\.npy": "an archive of NumPy arrays. Save one array with `numpy.save`",
    NEW_WORKBOOK: "a workbook. Set `use: excel`",
    OLD_WORKBOOK: "an old Office file. For a workbook, set `use: excel`",
    rb"PAR1": "Parquet. Set `use: parquet`",
    rb"ARROW1\0|\xff{4}": "Feather. Set `use: feather`",
    rb"\x93NUMPY": "a NumPy array. Set `use: npy`",
    IDX: "an IDX file, as MNIST's are. Set `use: idx`",
    rb"SQLite format 3": "a SQLite database. Set `use: sqlite`",
    rb"MATLAB ": "a MATLAB file. Save its table with `writematrix` or `writetable`",
    rb"\$FL[23]": f"an SPSS file. {_SAVE}, in SPSS or with `pandas.read_spss`",
    rb"\0{12}\xc2\xea\x81\x60|HEADER RECORD\*{7}": f"a SAS file. {_SAVE}, in SAS or with `pandas.read_sas`",
    rb"<stata_dta>|[f-s][\x01\x02]\x01\0": f"a Stata file. {_SAVE}, in Stata or with `pandas.read_stata`",
    rb"RD[AX][23]\n|X\n\0\0\0": "an R data file. Save its table with `write.csv`",
    rb"FEA1.{0,4}\0": f"Feather of version 1. {_SAVE}",
    rb"\x89HDF": f"an HDF5 file. {_SAVE}",
    rb"Obj\x01": f"an Avro file. {_SAVE}",
    rb"ORC[\0-\x08\x0a\x11]": f"an ORC file. {_SAVE}",
    rb"\x80[\x02-\x05]": f"a Python pickle. {_SAVE}",
    rb".{8}DUCK.\0": f"a DuckDB database. {_SAVE}",
    rb"%PDF": f"a PDF. {_SAVE}",
    rb"\x89PNG|\xff\xd8\xff": "a picture",
    rb".{256}\0ustar": "a tar archive. Unpack it with `tar -xf`, and give the files that it holds",
    rb"7z\xbc\xaf|Rar!\x1a": "a 7z or RAR archive. Unpack it, and give the files that it holds",
    rb"(?i)(\xef\xbb\xbf)?\s*<!doctype html": _WEB_PAGE,
}
# The pattern of a text's first lines. A table could begin so too, and `separator` then says that it is one.
_TEXT_FORMATS = {
    r'\s*(\{\s*"|\[\s*[\[{]|\[\s*[\d-][^\]]*,)': "JSON or a program's array. Set `use: json`, or save its rows as CSV",
    r"(?is)\s*(<(\?xml|!--).*?)?<(html|head|body|table|meta)\b": _WEB_PAGE,
    r"\s*<\?xml": f"XML. {_SAVE}",
    r"__label__[^\s,;]+ +[^\s,;]": "fastText's format. Keep one label on each line, and put a tab after it",
}
_VOWPAL_WABBIT = re.compile(
    r"[^|,;\t]*(^|\s|')\|([A-Za-z_]\w*(:[\d.]+)?( +[^\s|]+)+|( +[^\s|]+)* +[^\s|:]+:[-+.\de]+\b).*\s*"
)


def refuse_by_signature(name: str, head: bytes) -> None:
    for signature, advice in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            raise DataError(f"{name} is not text with rows and columns: it is {advice}.")


def refuse_other_text(name: str, lines: list[str]) -> None:
    for start, advice in _TEXT_FORMATS.items():
        if re.match(start, "".join(lines[:3])):
            raise DataError(f"{name} looks like {advice}.")
    if lines and all(len(line) < 10_000 and _VOWPAL_WABBIT.fullmatch(line) for line in lines[:5]):
        raise DataError(f"{name} looks like Vowpal Wabbit's format, which has no columns. Save it as CSV or LIBSVM.")
