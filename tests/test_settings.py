from pathlib import Path

import pytest

from app.settings import ModelSettings, Settings, SettingsError, load_settings

DOCS = Path(__file__).parents[1] / "docs"


def test_a_role_can_be_set_apart_and_never_gets_another_providers_key():
    shared = {"base_url": "https://one.example/v1", "model": "small", "api_key": "key"}
    settings = Settings(llm=shared, judge={"model": "big"}, reviewer={"base_url": "http://two/v1"})
    assert {role: (at.model, at.api_key) for role, at in settings.endpoints().items()} == {
        "oracle": ("small", "key"),
        "reviewer": ("small", None),
        "judge": ("big", "key"),
        "validator": ("small", "key"),
    }


def test_every_setting_is_documented():
    plain = [n for n, field in Settings.model_fields.items() if field.annotation != ModelSettings]
    names = [*plain, *(f"llm_{name}" for name in ModelSettings.model_fields)]
    page = (DOCS / "hosting.md").read_text()
    assert [name for name in names if f"`Q20_{name.upper()}`" not in page] == []


def test_headers_and_body_fields_are_json_and_stay_with_their_provider(monkeypatch):
    given = {"BASE_URL": "http://one/v1", "MODEL": "m", "HEADERS": '{"Api-Key": "k"}'}
    for name, value in (given | {"BODY": '{"topK": 1}'}).items():
        monkeypatch.setenv(f"Q20_LLM_{name}", value)
    monkeypatch.setenv("Q20_JUDGE_BASE_URL", "http://two/v1")
    at = load_settings().endpoints()
    assert (at["oracle"].headers, at["oracle"].body) == ({"Api-Key": "k"}, {"topK": 1})
    assert (at["judge"].headers, at["judge"].body) == ({}, {})


@pytest.mark.parametrize("value", ["Api-Key: secret", '["secret"]', '{"a": ["secret"]}'])
def test_bad_headers_are_named_and_not_quoted(monkeypatch, value):
    monkeypatch.setenv("Q20_LLM_HEADERS", value)
    with pytest.raises(SettingsError, match="Q20_LLM_HEADERS") as caught:
        load_settings()
    assert "secret" not in str(caught.value)


@pytest.mark.parametrize(
    "contact",
    ["op+q20@example.org", "https://q20.example.org/about", "https://example.org; op@example.org"],
)
def test_a_contact_is_a_url_or_an_email_address(contact):
    assert Settings(contact=contact).retrieval().contact == contact


@pytest.mark.parametrize(
    "contact",
    ["me", " ", "me@home", "@me", "example.org", "https://", "http://localhost", "ask op@a.org"],
)
def test_any_other_contact_is_refused(monkeypatch, contact):
    monkeypatch.setenv("Q20_CONTACT", contact)
    with pytest.raises(SettingsError, match=r"Q20_CONTACT: .*email address"):
        load_settings()


@pytest.mark.parametrize(
    "value", ["git@example.org:q20", "https://me:secret@example.org/q20", "https://example.org/a;b"]
)
def test_a_repository_address_that_is_unfit_to_show_or_paste_is_refused(monkeypatch, value):
    monkeypatch.setenv("Q20_REPOSITORY_URL", value)
    with pytest.raises(SettingsError, match="Q20_REPOSITORY_URL") as caught:
        load_settings()
    assert value not in str(caught.value)
