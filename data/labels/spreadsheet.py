"""The names and advice as a spreadsheet file: XLSX, or CSV in UTF-8."""

import csv
import io
import re
import unicodedata
import zipfile
from collections.abc import Iterable, Sequence
from typing import Any

from core.errors import LeafwiseError
from data.cases.export import ENCODING, as_text

ENTRY = "entry"  # a column that every sheet of advice has
# What follows that heading, or in another kind of sheet the first heading.
SEPARATORS = (rf'(?i)\b{ENTRY}"? *([,;\t])', r"\w[^,;\t\n]*(?:([,;\t])|\n|$)")
SUFFIXES = (".xlsx", ".csv")
MAX_BYTES, MAX_UNPACKED_BYTES = 5_000_000, 30_000_000
MAX_ROWS = 10_000
MAX_CELLS = 2_000_000  # with the empty ones that are only formatted
TOO_LARGE = f"A spreadsheet may have {MAX_BYTES // 10**6} MB and {MAX_ROWS:,} rows at most."
SAVE_AS = 'Save it as an Excel workbook (.xlsx), or as "CSV UTF-8".'

Rows = list[list[str]]


class NonText(str):
    """The address of a cell with a date or a formula, which only a notes column may have."""


def write_sheet(rows: Rows, name: str, widths: Sequence[int]) -> bytes:
    """In the format that the file's `name` asks for. No cell can become a formula."""
    if _is_csv(name):
        text = io.StringIO(newline="")
        csv.writer(text, quoting=csv.QUOTE_ALL).writerows(map(as_text, row) for row in rows)
        return text.getvalue().encode(ENCODING)
    import openpyxl  # here, since it takes a tenth of a second
    from openpyxl.styles import Alignment
    from openpyxl.utils import get_column_letter

    book, content = openpyxl.Workbook(), io.BytesIO()
    sheet = book.worksheets[0]
    for row in rows:
        sheet.append(row)
    wrapped = Alignment(wrap_text=True, vertical="top")
    for cell in (cell for cells in sheet.iter_rows() for cell in cells):
        cell.data_type, cell.number_format, cell.alignment = "s", "@", wrapped
    for column, width in enumerate(widths, 1):
        sheet.column_dimensions[get_column_letter(column)].width = width
    sheet.freeze_panes = "C2"
    book.save(content)
    return content.getvalue()


def read_sheet(content: bytes, name: str) -> Rows:
    if len(content) > MAX_BYTES:
        raise LeafwiseError(TOO_LARGE)
    return _read_csv(content) if _is_csv(name) else _read_workbook(content)


def _is_csv(name: str) -> bool:
    if not name.lower().endswith(SUFFIXES):
        raise LeafwiseError(f"I read and write .xlsx and .csv only. {SAVE_AS}")
    return name.lower().endswith(".csv")


def _read_csv(content: bytes) -> Rows:
    """Russian and Spanish spreadsheets separate with ";". The header shows which."""
    try:
        text = content.decode(ENCODING)
        separator = re.search(SEPARATORS[0], text) or re.search(SEPARATORS[1], text)
        lines = io.StringIO(text, newline="")
        rows = csv.reader(lines, delimiter=(separator and separator[1]) or ",", strict=True)
        return _within_limits([_tidy(_unguarded(cell)) for cell in row] for row in rows)
    except UnicodeDecodeError:
        raise LeafwiseError(f"The file is not UTF-8. {SAVE_AS}") from None
    except csv.Error as error:
        raise LeafwiseError(f"The CSV file is malformed ({error}). {SAVE_AS}") from None


def _read_workbook(content: bytes) -> Rows:
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            if sum(part.file_size for part in archive.infolist()) > MAX_UNPACKED_BYTES:
                raise LeafwiseError(TOO_LARGE)
        sheet = openpyxl.load_workbook(io.BytesIO(content), read_only=True).worksheets[0]
        sheet.reset_dimensions()  # the size that a file states may leave rows out
        return _within_limits(list(map(_cell_text, row)) for row in sheet.iter_rows())
    except LeafwiseError:
        raise
    except Exception as error:  # the ZIP and XML readers each fail with types of their own
        raise LeafwiseError(f"The file is damaged, locked, or no workbook. {SAVE_AS}") from error


def _cell_text(cell: Any) -> str:
    if cell.value is None:
        return ""
    return _tidy(str(cell.value)) if cell.data_type in ("s", "n") else NonText(cell.coordinate)


def _within_limits(rows: Iterable[list[str]]) -> Rows:
    """Reads to the end, so that no text below a gap is dropped unseen."""
    kept, cells = [], 0
    for number, row in enumerate(rows, 1):
        cells += len(row) or 1
        if cells > MAX_CELLS:
            raise LeafwiseError("The sheet has too many cells. Delete its empty rows and columns.")
        if number <= MAX_ROWS:
            kept.append(row)
        elif any(row):
            raise LeafwiseError(f"Row {number:,} has text. {TOO_LARGE}")
    return kept


def _unguarded(cell: str) -> str:
    return cell[1:] if as_text(cell[1:]) == cell else cell


def _tidy(cell: str) -> str:
    lines = cell.replace("_x000D_", "").splitlines()  # how Excel keeps a pasted carriage return
    return unicodedata.normalize("NFC", "\n".join(lines)).replace("\xa0", " ").strip()
