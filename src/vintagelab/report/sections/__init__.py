"""One module for each section of the report. Each opens with its answer."""
