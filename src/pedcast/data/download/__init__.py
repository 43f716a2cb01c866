"""Where recordings come from: a local mirror, a Zenodo record or a GitHub commit."""
