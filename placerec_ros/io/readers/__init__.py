"""One module for each kind of source. `io.sources` chooses among them."""
