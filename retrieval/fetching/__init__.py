"""HTTP under caps: guarded for pages, trusted for the services that the operator named."""
