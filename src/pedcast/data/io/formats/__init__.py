"""One module for each format. `load` gives its cells, `fits` recognises them, and `read` says which is which."""
