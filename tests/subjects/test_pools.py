import hashlib
from collections import Counter

import pytest

from subjects.bundled import DATA
from subjects.catalog import name_key, read_catalog
from subjects.pools import pool_named

WORLD, DEEP = pool_named("world"), pool_named("deep")
each_pool = pytest.mark.parametrize("pool", [WORLD, DEEP], ids=lambda pool: pool.name)


@pytest.mark.parametrize(
    ("pool", "digest"), [(WORLD, "f96057193510fa65"), (DEEP, "6007e99b30835d91")]
)
def test_the_released_members_and_splits_never_change(pool, digest):
    listed = "\n".join(f"{s.name} {s.category} {pool.split_of(s)}" for s in pool.members())
    assert hashlib.sha256(listed.encode()).hexdigest()[:16] == digest


@pytest.mark.parametrize(
    ("seed", "split", "category", "name"),
    [
        (0, None, None, "Pétanque"),
        (3, "train", None, "Cannes Film Festival"),
        (3, "test", None, "Mexican Revolution"),
        (7, "test", "idea", "Roman numerals"),
        (-1, "train", "event", "Battle of Hastings"),
    ],
)
def test_a_seed_of_deep_deals_the_same_subject_in_every_release(seed, split, category, name):
    assert DEEP.deal(seed, split, category).name == name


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


def test_deep_is_larger_and_fills_a_draw_from_each_category_and_split():
    assert len(DEEP.members()) >= 2000
    assert len(DEEP.categories) == 10
    assert min(len(DEEP.members("test", category)) for category in DEEP.categories) >= 4


@each_pool
def test_its_files_are_sound_catalogs_that_read_as_the_pool_loads_them(pool):
    read = [subject for file in (DATA / pool.name).glob("*.json") for subject in read_catalog(file)]
    assert Counter(read) == Counter(pool.members())


def test_no_two_subjects_of_the_pools_share_a_name():
    subjects = [*WORLD.members(), *DEEP.members()]
    names = Counter(key for each in subjects for key in set(map(name_key, each.names)))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize(("pool", "fewest_facts"), [(WORLD, 20), (DEEP, 18)])
def test_each_subject_has_a_reference_and_a_dossier_of_its_own(pool, fewest_facts):
    for subject in pool.members():
        assert subject.reference_url.startswith("https://en.wikipedia.org/wiki/"), subject.name
        assert len(set(subject.dossier)) == len(subject.dossier) >= fewest_facts, subject.name
