import hashlib
from collections import Counter

import pytest

from subjects.bundled import DATA
from subjects.catalog import name_key, read_catalog
from subjects.pools import pool_named

WORLD = pool_named("world")


def test_the_released_members_and_splits_never_change():
    listed = "\n".join(f"{s.name} {s.category} {WORLD.split_of(s)}" for s in WORLD.members())
    assert hashlib.sha256(listed.encode()).hexdigest()[:16] == "f96057193510fa65"


@pytest.mark.parametrize(
    ("seed", "split", "category", "name"),
    [
        (0, None, None, "Teddy bear"),
        (1, None, None, "Rainbow"),
        (3, "train", None, "Dolphin"),
        (3, "test", None, "Apple"),
        (7, "test", "thing", "Xylophone"),
        (-1, "train", "person", "Kofi Annan"),
        (1180591620717411303424, None, "animal", "Penguin"),
    ],
)
def test_a_seed_deals_the_same_subject_in_every_release(seed, split, category, name):
    assert WORLD.deal(seed, split, category).name == name


def test_consecutive_seeds_deal_each_member_once():
    members = WORLD.members("test")
    assert {WORLD.deal(seed, "test") for seed in range(len(members))} == set(members)


def test_the_world_is_large_in_every_category_and_split():
    sizes = Counter(subject.category for subject in WORLD.members())
    assert sizes.total() >= 1000
    assert min(sizes.values()) >= 50
    assert sizes["thing"] >= 250
    assert len(WORLD.members("test")) >= 150
    assert {subject.category for subject in WORLD.members("test")} == set(sizes)


def test_its_files_are_sound_catalogs_that_read_as_the_pool_loads_them():
    read = [subject for file in (DATA / "world").glob("*.json") for subject in read_catalog(file)]
    assert Counter(read) == Counter(WORLD.members())


def test_no_two_subjects_share_a_name():
    names = Counter(
        key for each in WORLD.members() for key in set(map(name_key, (each.name, *each.aliases)))
    )
    assert [name for name, count in names.items() if count > 1] == []


def test_each_subject_has_a_reference_and_a_dossier_of_its_own():
    for subject in WORLD.members():
        assert subject.reference_url.startswith("https://en.wikipedia.org/wiki/"), subject.name
        assert len(set(subject.dossier)) == len(subject.dossier) >= 20, subject.name
