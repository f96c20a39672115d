"""How a zip of pictures is read when `data.rules` is 1. Stored links depend on it, so it never changes."""

from zipfile import ZipFile, ZipInfo

from nablab_engine.data.images.layouts import Label, Layout, top_folders
from nablab_engine.data.images.naming import split_named
from nablab_engine.data.source import TRAIN

FORMATS, SUFFIXES = ("PNG", "JPEG"), (".png", ".jpg", ".jpeg")


def visible_files(archive: ZipFile) -> dict[str, ZipInfo]:
    """List the user's files. Their names stay as zipfile decodes them, since they decide the classes' order."""
    files = {member.filename.replace("\\", "/").removeprefix("./"): member for member in archive.infolist()}
    return {
        "/".join(path): files["/".join(path)]
        for path in sorted(name.split("/") for name in files)
        if not any(part.startswith(".") or part in ("", "__MACOSX", "Thumbs.db") for part in path)
    }


def layout_of(pictures: list[str]) -> Layout:
    """Read the labels from the folders. The outermost are the classes, or else splits that hold the classes."""
    folders = top_folders({name: name.split("/")[:-1] for name in pictures}, skip_unlabelled=False)
    splits = {name: split for name in folders if (split := split_named(name)) is not None}
    if len(set(splits.values())) < 2:
        return Layout({name: Label(text, TRAIN) for text, inside in folders.items() for name in inside}, [])
    labels = {
        name: Label(text, split)
        for folder, split in splits.items()
        for text, inside in top_folders(folders[folder], skip_unlabelled=False).items()
        for name in inside
        if split_named(text) != split or split == TRAIN  # test/test/1.png has no class
    }
    return Layout(labels, [])
