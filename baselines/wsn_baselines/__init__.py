"""Classic protocols, one to a file. They act through `step`, as any agent does."""
