"""The strongest policy that does not learn, for each track."""
