"""Read what people type and save, as the commands do: folders, tables, names and choices of a face."""

from lineament.calibration.thresholds import GREATEST_RATE, LEAST_RATE
from lineament.drawing.demo_scene import demo_photos
from lineament.faces.choose import parse_choice
from lineament.media.enrolment_tables import TableEntry, read_enrolments, read_rows
from lineament.media.folders import Listing, is_within, list_people, list_photos
from lineament.media.kinds import is_other_media
from lineament.media.names import (
    MAX_DESCRIPTION_LENGTH,
    MAX_NAME_LENGTH,
    check_description,
    fold,
    parse_key,
    parse_name,
)

__all__ = [
    "GREATEST_RATE",
    "LEAST_RATE",
    "MAX_DESCRIPTION_LENGTH",
    "MAX_NAME_LENGTH",
    "Listing",
    "TableEntry",
    "check_description",
    "demo_photos",
    "fold",
    "is_other_media",
    "is_within",
    "list_people",
    "list_photos",
    "parse_choice",
    "parse_key",
    "parse_name",
    "read_enrolments",
    "read_rows",
]
