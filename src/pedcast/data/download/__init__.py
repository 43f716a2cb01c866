"""Fetching pinned files from a local mirror, their own URL, a Zenodo record or a GitHub commit."""
