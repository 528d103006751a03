"""The archive: ended games as files, in a folder or a bucket."""
