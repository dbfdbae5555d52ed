"""`make article`: the replication as a PDF. Its text is in `article.typ`."""
