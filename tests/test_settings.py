from pathlib import Path

from app.settings import ModelSettings, Settings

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
    page = (DOCS / "settings.md").read_text()
    assert [name for name in names if f"`Q20_{name.upper()}`" not in page] == []
