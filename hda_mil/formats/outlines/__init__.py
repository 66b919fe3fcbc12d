"""The shapes in which annotation files outline an object. Each is a `core.outlines.Outline`."""
