"""The library's errors in the command's terms: with flags and commands in place of Python's arguments."""

from lineament.errors import Code, LineamentError

_ADVICE: dict[Code, str] = {
    "already_enrolled": "to move it, first forget it with --face-id {face_id}",
    "already_exists": "give a new path with -o",
    "ambiguous_date": "give --dates dmy or --dates mdy",
    "ambiguous_face": (
        "choose with --face largest, --face central or a number (--face N, or --face-a N and --face-b N in verify); "
        "`lineament detect --draw DIR` shows the numbers"
    ),
    "ambiguous_names": "give --separator ',' for several, --separator ';' for one, or --surname-first",
    "cache_unusable": "delete it, or give another folder with --cache DIR, or as machine.cache in a recipe",
    "gallery_model_missing": "choose it with --model",
    "needs_descriptions": (
        "it serves only `verify --describe-a --describe-b` and `eval captions`; "
        "on a gallery, use `identify --describe` with the gallery's own model"
    ),
    "needs_export": "convert it once with `lineament export {model}`, which needs the train extra",
    "no_catalogue_header": "--photo-column and --people-column name others; answers to `ask` need number and name",
    "no_crops": "enrol the photos again with --model {model}, and without --no-crops",
    "no_such_gallery": "`lineament enroll` or `scan` creates one",
    "photos_missing": "--allow-missing lists them all, and scores them as no face",
    "several_names": "use `lineament scan` and then `lineament catalogue`",
    "uncalibrated": "fit one with `lineament calibrate`, and give it as --calibration",
    "wrong_feeding": "check --channels, --mean and --std, or give --no-check to export it as it is",
}


def for_the_terminal(error: LineamentError) -> str:
    fields = error.fields
    if error.code == "invalid_arguments":
        flags = (f"--{name.replace('_', '-')}" for name in fields["arguments"])
        return f"{fields['subject']}: {fields['rule'].format(*flags)}"
    if error.code == "download_failed":
        flags = (f" --model {name}" for name in fields["models"])
        fetch = f"`lineament models download DIR{''.join(flags)}` fills such a folder elsewhere"
        offer = "; --model builtin needs no download, and is for research only" * fields["builtin_serves"]
        return f"{fields['problem']}; {fetch}{offer}"
    return f"{fields['problem']}; {_ADVICE[error.code].format_map(fields)}" if error.code in _ADVICE else str(error)
