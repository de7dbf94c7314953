"""One module for each page of docs/reference/, whose `paragraphs()` gives its Markdown."""
