"""The website: a door that renders the same views as the JSON API."""
