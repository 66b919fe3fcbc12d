"""The learners, one family a file. Users import them from `hda_mil.mil`."""
