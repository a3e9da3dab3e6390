import csv
import io
import json
from datetime import date

import openpyxl
import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from subjects.catalog import MAX_FILE_BYTES, CatalogError, read_catalog
from subjects.subject import Subject
from tests.shared import DATA, needs_data

SUBJECTS = [
    Subject("Pelé", "person", 'A footballer, "O Rei"; Brazil’s best.', ("Edson", "O Rei")),
    Subject("1984", "thing", "A novel.", ("Nineteen Eighty-Four",), "https://example.org/1984"),
    Subject("Temüjin", "person", "A khan.", dossier=("Temüjin ruled.", "Temüjin rode.")),
]
ENTRIES = json.loads(json.dumps([subject.content for subject in SUBJECTS]))
JSON = json.dumps(ENTRIES, ensure_ascii=False, indent=1)
JSONL = "\n\n".join(map(json.dumps, ENTRIES))
YAML = yaml.safe_dump(ENTRIES, allow_unicode=True)
HEADER = "name,category,description\n"


def table(separator=",", header=tuple(ENTRIES[0]), join="|".join):
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerow(header)
    for entry in ENTRIES:
        cells = {"aliases": join(entry["aliases"]), "dossier": "\n".join(entry["dossier"])}
        writer.writerow((entry | cells).values())
    return text.getvalue()


def workbook(**sheets):
    book, saved = openpyxl.Workbook(), io.BytesIO()
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        sheet.sheet_state = "hidden" if title == "hidden" else "visible"
        for row in rows:
            sheet.append([int(cell) if cell == "1984" else cell or None for cell in row])
    book.save(saved)
    return saved.getvalue()


GRID = list(csv.reader(io.StringIO(table())))


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("catalogs")

    def read(suffix, content):
        path = folder / f"catalog.{suffix}"
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return read_catalog(path)

    return read


SAVED = {
    "JSON": ("json", JSON),
    "JSON from Notepad": ("json", JSON.replace("\n", "\r\n").encode("utf-8-sig")),
    "JSON under a key": ("json", f'{{"version": 1, "subjects": {JSON}}}'),
    "JSON with a bare number": ("json", JSON.replace('"1984"', "1984")),
    "JSON from pandas": ("json", JSON.replace("null", "NaN")),
    "JSON from a chat": ("json", f"```json\n{JSON}\n```\n"),
    "JSON as text": ("txt", JSON),
    "JSONL": ("jsonl", JSONL),
    "JSONL under the wrong suffix": ("JSON", JSONL),
    "YAML": ("yaml", YAML),
    "YAML from a web page": ("yml", YAML.replace(": ", ":\xa0")),
    "YAML documents": ("yaml", yaml.safe_dump_all(ENTRIES)),
    "YAML as text": ("txt", YAML),
    "CSV": ("csv", table()),
    "TSV": ("tsv", table("\t")),
    "European Excel": ("csv", table(";").encode("cp1252")),
    "Excel for Mac": ("csv", table().replace("\r\n", "\r").encode("mac_roman")),
    "Excel's Unicode text": ("txt", table("\t").encode("utf-16")),
    "UTF-16 with no mark": ("txt", table("\t").encode("utf-16-be")),
    "a separator line": ("csv", "sep=;\r\n" + table(";")),
    "a title and empty rows": ("csv", f"Subjects, by name\n,,\n{table()},,,\n\n"),
    "a header in prose": (
        "csv",
        table(header=["NAME", " Category", "Description", "Alias", "Reference URL", "Dossier"]),
    ),
    "other headings": (
        "csv",
        table(header=["Name", "Category", "Description", "Also known as", "Link", "Facts"]),
    ),
    "aliases between semicolons": ("csv", table(join="; ".join)),
    "a workbook": ("xlsx", workbook(mine=[["My subjects"], [], *GRID], notes=[["To do"]])),
    "several sheets": ("xlsx", workbook(a=GRID[:2], hidden=GRID, b=GRID[:1] + GRID[2:])),
    "lists from pandas": ("csv", table(join=repr)),
    "a number kept as text": ("csv", table().replace("\n1984", '\n="1984"')),
}


@pytest.mark.parametrize("way", SAVED)
def test_a_catalog_reads_the_same_however_it_was_saved(read, way):
    assert read(*SAVED[way]) == SUBJECTS


@pytest.mark.parametrize("name", ["No", "1984", "007", "1.10", "2001-09-11", "12:30", "Null"])
def test_yaml_keeps_names_as_typed(read, name):
    [subject] = read("yaml", f"- name: {name}\n  category: on\n  description: x\n  aliases: [off]")
    assert (subject.name, subject.category, subject.aliases) == (name, "on", ("off",))


REFUSED = [
    ("json", " \n", "the file is empty"),
    ("json", '[\n{"name": "A"},\n]', "line [23], .*remove the comma"),
    ("json", "[\n// mine\n]", "line 2, .*remove the comment"),
    ("json", "[{'name': 'A'}]", "line 1, .*straight double quotes"),
    ("json", '[{"name": "A"', "ends too soon"),
    ("json", '[{"name": "A", "name": "B"}]', "'name' is given twice"),
    ("json", '["Mario"]', "entry 1: expected an object"),
    ("json", '{"Mario": {}}', "expected a list of entries"),
    ("json", "[" * 200_000, "nested too deeply"),
    ("jsonl", JSONL + '\n{"name": "A"}', "line 6: the category of 'A' is missing"),
    ("yaml", "- name: A\n  category: b\n  name: C", "line 3: .*start each entry with a dash"),
    ("yaml", "- name: A\n  description: Alien: a film", "line 2: .*quote text that holds a colon"),
    ("yaml", "- name: !!bool maybe", "line 1: not valid YAML"),
    ("csv", "Mario,person,A plumber\n", "row 1: expected a header"),
    ("csv", "Mine\nname,description\n", "row 2: the header has no category column"),
    ("csv", "name,category,descripton\n", "row 1: .*did you mean description"),
    ("csv", HEADER + "\nA,b,Short, fat\n", "row 3: 'fat' is under no heading"),
    ("csv", HEADER + 'A,b,"Open\nC,d,e\n', "row 2: a quote is out of place"),
    ("csv", HEADER + 'A,b,"Two\nlines"\na,b,c\n', "row 3: 'a' repeats the name in row 2"),
    ("csv", HEADER + "A,b," + "c" * 200_000, "row 2: a cell is longer than"),
    ("csv", HEADER + "A\0,b,c\n", "row 2: the name contains NUL"),
    ("xlsx", b"PK\x03\x04", "not a whole .xlsx workbook"),
    ("xls", b"\xd0\xcf\x11\xe0", "save it as plain .xlsx"),
    ("xlsx", workbook(notes=[["To do"]]), "expected a header"),
    ("xlsx", workbook(a=[GRID[0], [date(2026, 9, 11), "b"]]), "sheet 'a', row 2: .*cell as text"),
]


@pytest.mark.parametrize(("suffix", "content", "cause"), REFUSED, ids=[c for *_, c in REFUSED])
def test_a_bad_file_is_refused_with_the_place_and_the_cause(read, suffix, content, cause):
    with pytest.raises(CatalogError, match=f"catalog.{suffix}: .*{cause}"):
        read(suffix, content)


@pytest.mark.parametrize(
    ("encoding", "row"),
    [
        ("cp1250", "Antonín Dvořák,osoba,Český skladatel, který napsal Novosvětskou symfonii."),
        ("cp1251", "Пушкин,человек,Русский поэт и драматург."),
        ("cp932", "宮崎駿,人物,日本のアニメーション映画監督です。"),
        ("cp1252", "Zoë Saldaña,person,An actress – “Neytiri”."),
    ],
)
def test_a_code_page_is_detected_and_the_guess_is_told(read, caplog, encoding, row):
    [subject] = read("csv", (HEADER + row.replace(", ", " ")).encode(encoding))
    assert subject.name == row.partition(",")[0]
    assert "save it as UTF-8" in caplog.text


def test_a_file_in_two_encodings_is_not_read_in_silence(read, caplog):
    read("csv", (HEADER + "Pelé,b,c\n").encode() + b"Zo\xeb,b,c\n")
    assert "save it as UTF-8" in caplog.text


def test_columns_that_are_ignored_are_named_once(read, caplog):
    read("csv", "name,category,description,Trivia\nA,b,c,d\nE,f,g,h\n")
    [message] = caplog.messages
    assert "ignored 'Trivia'" in message


def test_a_header_alone_is_not_read_in_silence(read, caplog):
    assert read("csv", HEADER) == []
    assert "holds no subjects" in caplog.text


def test_a_list_may_take_several_columns(read):
    [subject] = read("csv", "name,category,description,Alias,Alias,Fact 1,Fact 2\nA,b,c,D,E,F.,G.")
    assert (subject.aliases, subject.dossier) == (("D", "E"), ("F.", "G."))


@pytest.mark.parametrize(
    ("cells", "aliases", "told"),
    [
        (["NA,", "None,", ","], [("NA",), ("None",), ()], "row 2: 'NA' is read as an alias"),
        (["NA,", "NA,", "NA|,"], [(), (), ("NA",)], "write NA|"),
        (["NA,", "Na,NA"], [(), ("Na",)], "write NA|"),
        (["-,", "N/A,none"], [(), ()], ""),
    ],
)
def test_na_is_an_alias_unless_the_table_uses_it_for_empty(read, caplog, cells, aliases, told):
    rows = "".join(f"S{number},b,c,{cell}\n" for number, cell in enumerate(cells))
    subjects = read("csv", "name,category,description,aliases,url\n" + rows)
    assert [subject.aliases for subject in subjects] == aliases
    assert told in caplog.text if told else not caplog.text


def test_a_huge_file_is_refused(read):
    with pytest.raises(CatalogError, match="larger than 32 MiB"):
        read("json", b" " * (MAX_FILE_BYTES + 1))


@given(st.sampled_from(list(SAVED.values())), st.integers(0, 400), st.binary(max_size=4))
def test_a_damaged_file_is_read_or_refused_in_one_line(read, saved, at, damage):
    suffix, content = saved
    data = content if isinstance(content, bytes) else content.encode()
    try:
        subjects = read(suffix, data[:at] + damage + data[at + 1 :])
    except CatalogError as error:
        assert str(error).isprintable()
    else:
        assert all(subject.name and subject.description for subject in subjects)


@needs_data
def test_the_catalog_of_saved_articles_is_read():
    assert len(read_catalog(DATA / "pages" / "catalog.json")) == 8
