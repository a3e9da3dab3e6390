"""Other people's text, made safe to print, log or store."""


def scrub(text: str, secret: str | None = None) -> str:
    """Without the secret, and with a space for whatever could steer a terminal or break a line."""
    if secret:
        text = text.replace(secret, "[key]")
    return "".join(character if character.isprintable() else " " for character in text)
