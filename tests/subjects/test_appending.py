import json
import stat

import pytest

from subjects.appending import append_subjects
from subjects.catalog import CatalogError, read_catalog
from subjects.subject import Subject

PELE = Subject("Pelé", "person", "A footballer.", ("O Rei",))
MOON = Subject("Moon", "thing", "Our satellite.")
OWN = '{"name": "Moon", "category": "thing", "description": "Our satellite.", "rank": 1.10}'


@pytest.mark.parametrize("name", ["new.json", "new.jsonl"])
def test_a_new_catalog_grows_entry_by_entry(tmp_path, name):
    append_subjects(tmp_path / name, [PELE])
    append_subjects(tmp_path / name, [MOON])
    assert read_catalog(tmp_path / name) == [PELE, MOON]
    assert [path.name for path in tmp_path.iterdir()] == [name]


def test_an_empty_list_is_filled(tmp_path):
    path = tmp_path / "mine.json"
    path.write_text("[ ]\n")
    append_subjects(path, [PELE])
    assert [entry["name"] for entry in json.loads(path.read_bytes())] == ["Pelé"]


@pytest.mark.parametrize(("name", "text"), [("mine.json", f"[{OWN}]"), ("mine.jsonl", OWN)])
def test_the_operators_text_link_and_permissions_are_kept(tmp_path, name, text):
    real, link = tmp_path / "real", tmp_path / name
    real.write_text(text, "utf-16")
    real.chmod(0o600)
    link.symlink_to(real)
    append_subjects(link, [PELE])
    assert read_catalog(link) == [MOON, PELE]
    assert OWN in real.read_text("utf-8")
    assert stat.S_IMODE(real.stat().st_mode) == 0o600


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("mine.json", f"[{OWN.replace('Moon', 'PELÉ')}]", "already a subject named 'Pelé'"),
        ("mine.json", f"[{OWN}", "not valid JSON"),
        ("mine.json", f'{{"subjects": [{OWN}]}}', "only a plain JSON list"),
        ("mine.csv", "name,category,description\n", "only a .json or .jsonl"),
    ],
)
def test_a_refusal_leaves_the_folder_as_it_was(tmp_path, name, text, cause):
    (tmp_path / name).write_text(text, "utf-8")
    with pytest.raises(CatalogError, match=cause):
        append_subjects(tmp_path / name, [PELE])
    assert {path.name: path.read_text("utf-8") for path in tmp_path.iterdir()} == {name: text}


def test_a_second_writer_is_turned_away(tmp_path):
    (tmp_path / "mine.json.lock").touch()
    with pytest.raises(CatalogError, match="another command is changing it"):
        append_subjects(tmp_path / "mine.json", [PELE])
    assert [path.name for path in tmp_path.iterdir()] == ["mine.json.lock"]


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(CatalogError, match="can't write there: No such file"):
        append_subjects(tmp_path / "nowhere" / "mine.json", [PELE])


@pytest.mark.parametrize("name", ["new.json", "new.jsonl"])
def test_what_is_there_already_is_not_added_again(tmp_path, name):
    append_subjects(tmp_path / name, [PELE])
    assert append_subjects(tmp_path / name, [PELE, MOON]) == [MOON]
    assert append_subjects(tmp_path / name, [PELE, MOON]) == []
    assert read_catalog(tmp_path / name) == [PELE, MOON]
