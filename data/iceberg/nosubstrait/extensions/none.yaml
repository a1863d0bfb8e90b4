# The loader needs one file.
urn: extension:duckflow:none
