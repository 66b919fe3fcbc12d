"""The annotation formats. A new one is a module in `readers/` that defines `READER`, and a line here."""

FORMATS = {
    "hda": "hda",
    "coco": "coco",
    "voc": "voc",
    "yolo": "yolo",
    "cvat": "cvat",
    "labelme": "labelme",
    "mot": "mot",
    "csv": "box_csv",
    "masks": "masks",
    "labels": "labels",
}
"""From the value of `source.format` to its module. Modules are only named, so checking a recipe loads none of them."""
