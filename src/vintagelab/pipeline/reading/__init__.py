"""The jobs that turn a study's files into labelled rows."""
