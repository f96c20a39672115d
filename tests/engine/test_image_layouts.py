"""Zips of pictures, laid out as people download and save them."""

import io
import unicodedata
import zipfile
from collections import Counter

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from nablab_engine import InputError, Run, load, save
from nablab_engine.data.images.reading import read_images
from nablab_engine.data.source import TEST, TRAIN, VALIDATION, Source
from nablab_engine.export.bundle import export_model
from tests.pictures import as_macos_zips, noise, picture, pictures, zipped

PETS = ["cat", "dog"] * 6


@pytest.fixture
def path(tmp_path):
    return tmp_path / "upload"


def named(*patterns):
    """Twelve names for each pattern: six cats and six dogs."""
    return [
        pattern.format(pet=pet, Pet=pet.title(), n=12 * place + row, kind=row % 2)
        for place, pattern in enumerate(patterns)
        for row, pet in enumerate(PETS)
    ]


def labels_by_file(source):
    return {
        name: source.classes[int(target)] for name, target in zip(source.file_names, source.targets, strict=True)
    }


def held_out(source, split):
    return 0 if source.splits is None else np.count_nonzero(source.splits == split)


@pytest.mark.parametrize(
    ("labelled", "unlabelled", "tested"),
    [
        (["train/{pet}/{n}.png"], ["predict/{n}.png"], 0),
        (["set/train/{pet}/{n}.png"], ["set/my photos/{n}.png", "set/unlabeled/all/{n}.png"], 0),
        (["train/{pet}/{n}.png"], ["test/{n}.png"], 0),
        (["train/{pet}/{n}.png"], ["test/unknown/{n}.png"], 0),
        (["images/{pet}/{n}.png"], ["docs/{n}.png"], 0),
        (["{pet}/{n}.png"], ["to_predict/{n}.png"], 0),
        (["{pet}/{n}.png"], ["test/{n}.png"], 0),
        (["pet prediction/{pet}/{n}.png"], [], 0),
        (
            ["seg_train/seg_train/{pet}/{n}.png", "seg_test/seg_test/{pet}/{n}.png"],
            ["seg_pred/seg_pred/{n}.png"],
            12,
        ),
        (["train/{pet}/{n}.png", "test/{Pet}/{n}.png"], [], 12),
        (["Training Data/{pet}/{n}.png", "TEST/{Pet} /{n}.png"], ["test-multiple/{n}.png"], 12),
        (["{pet}/{n}.png", "{pet}/more/{n}.png", "{Pet}/{n}.png"], [], 0),
        (["{pet}/train/{n}.png", "{pet}/test/{n}.png"], [], 12),
        (["train/{pet}.{n}.png"], ["test1/{n}.png"], 0),
        (["train/{pet}.{n}.png"], ["predict/{n}.png"], 0),
        (["{pet}_{n:03}.png"], [], 0),
        (["photos/{pet} ({n}).png"], [], 0),
        (["img_{n}_{pet}.png"], [], 0),
        (["train/{pet}{n}.png", "test/{Pet}-{n}.png"], [], 12),
        (["train_{pet}_{n}.png", "test_{pet}_{n}.png"], [], 12),
    ],
)
def test_every_layout_gives_cats_and_dogs(path, labelled, unlabelled, tested):
    names = named(*labelled, *unlabelled)
    source = read_images(zipped(path, pictures(names)))
    assert labels_by_file(source) == dict(zip(names, PETS * len(labelled), strict=False))
    assert_array_equal(source.inputs[:, 0], [noise(names.index(name)) for name in source.file_names])
    assert held_out(source, TEST) == tested
    notes = [note for note in source.notes if note.startswith("Left out")]
    assert [note.partition(",")[0] for note in notes] == [f"Left out as unlabelled: {12 * len(unlabelled)}"] * bool(
        unlabelled
    )


@pytest.mark.parametrize(
    "classes",
    [
        ["beaker", "flask", "test tube", "train set"],
        ["test tube", "train set"],
        ["car", "test", "train"],
        ["dev board", "steam train", "toy train"],
        ["control", "test"],
        ["expired", "invalid", "valid"],
        ["A", "B", "a", "b"],
    ],
)
@pytest.mark.parametrize("splits", [[""], ["train/", "val/"]])
def test_classes_are_not_taken_for_splits_or_for_each_other(path, classes, splits):
    names = [f"{split}{name}/{number}.png" for split in splits for name in classes for number in range(5)]
    source = read_images(zipped(path, pictures(names)))
    assert Counter(labels_by_file(source).values()) == dict.fromkeys(classes, 5 * len(splits))
    assert held_out(source, VALIDATION) == 5 * len(classes) * (len(splits) - 1)


@pytest.mark.parametrize(
    ("pattern", "classes"),
    [
        ("{kind}_{n:04}.png", ["0", "1"]),
        ("{n}_{kind}.png", ["0", "1"]),
        ("big_{pet}_{n}.png", ["big cat", "big dog"]),
    ],
)
def test_a_class_in_a_name_may_be_a_number_or_several_words(path, pattern, classes):
    names = named(pattern)
    assert labels_by_file(read_images(zipped(path, pictures(names)))) == dict(zip(names, classes * 6, strict=True))


@pytest.mark.parametrize(
    "patterns",
    [
        ["IMG_{n}.png", "DSC{n}.png"],
        ["2024010{kind}_1200{n}.png"],
        ["train/{n}.png", "test/{n}.png"],
        ["train_{n}.png", "test_{n}.png"],
    ],
)
def test_no_classes_are_made_up_from_names_that_hold_none(path, patterns):
    with pytest.raises(InputError, match="have no labels"):
        read_images(zipped(path, pictures(named(*patterns))))


@pytest.mark.parametrize("form", ["NFC", "NFD"])
def test_names_from_a_mac(path, form):
    names = [unicodedata.normalize(form, f"{name}/{number}.png") for name in ("Käse", "猫") for number in range(3)]
    assert read_images(as_macos_zips(path, pictures(names))).classes == ["Käse", "猫"]


def table(header, row, separator="\n"):
    return separator.join([header, *named(row)]).strip()


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("labels.csv", table("file,label", "{n}.png,{pet}")),
        ("labels.csv", table("", "{n}.png,{pet}")),
        ("labels.txt", table("", "images/{n}.png {pet}")),
        ("a/train.csv", table("id,animal", "{n},{pet}")),
        ("labels.csv", table("", "{n:03},{pet}")),
        (
            "labels.tsv",
            table("Pets\n\nclass\twidth\tpath", "{pet}\t8\tC:\\pets\\images\\{n}.PNG", "\r\n").encode("utf-16"),
        ),
        ("labels.csv", table(";image_id;class_id;class_name", "{n};{n};{kind};{pet}")),
        ("labels.csv", table("filename,label", "{n}.jpg,{pet}") + "\n99.jpg,bird"),
        ("labels.csv", "file,cat,dog\n" + "\n".join(f"{row}.png,{1 - row % 2},{row % 2}" for row in range(12))),
    ],
)
def test_labels_in_a_table(path, name, content):
    names = named("images/{n}.png")
    others = {
        "sample_submission.csv": table("id,label", "{n},bird"),
        "sizes.csv": table("file,width,height", "{n}.png,8,8"),
    }
    source = read_images(zipped(path, pictures(names) | others | {name: content}))
    assert labels_by_file(source) == dict(zip(names, PETS, strict=True))


def test_a_table_says_what_it_lacks_and_what_it_has_too_much_of(path):
    files = pictures(named("{n}.png")) | {"labels.csv": "file,label\n0.png,cat\n1.png,dog\n2.png,\ngone.png,dog"}
    assert read_images(zipped(path, files)).notes == [
        "The labels were read from labels.csv, in the column label.",
        "Rows of labels.csv that match no one picture: 1, such as gone.png.",
        "Left out as unlabelled: 10, such as 10.png.",
    ]


def test_tables_may_give_the_splits_and_tell_apart_pictures_of_one_name(path):
    names = [f"{split}/{row}.png" for split in ("train", "test") for row in range(12)]
    tables = {"train.csv": table("id,label", "{n},{pet}"), "test.csv": "id,label\n0,dog\n1,cat\n2,dog"}
    source = read_images(zipped(path, pictures(names) | tables))
    assert labels_by_file(source) == dict(zip(names, [*PETS, "dog", "cat", "dog"], strict=False))
    assert held_out(source, TEST) == 3

    rows = [f"{row}.png,{pet},{'train' if row < 8 else 'val'}" for row, pet in enumerate(PETS)]
    source = read_images(
        zipped(path, pictures(named("{n}.png")) | {"all.csv": "\n".join(["file,pet,split", *rows])})
    )
    assert_array_equal(source.splits, [TRAIN] * 8 + [VALIDATION] * 4)


def test_a_run_reads_its_file_again_the_same_way(path):
    tables = {"train.csv": table("id,label", "{n},{pet}"), "val.csv": "id,class\n12,cat\n13,dog"}
    run = Run({"data": {"file": str(zipped(path, pictures(f"{row}.png" for row in range(14)) | tables))}})
    assert len(Run(run.recipe).dataset.source.targets) == len(run.dataset.source.targets) == 14


def test_a_table_overrules_folders_only_if_they_are_not_its_classes(path):
    parts = [f"part_{row // 6}/{row}.png" for row in range(12)]
    assert (
        read_images(zipped(path, pictures(parts) | {"a.csv": table("file,dx", "{n}.png,{pet}")})).classes
        == PETS[:2]
    )
    for content in (table("file,label", "{n}.png,{kind}"), table("file,width", "{n}.png,{n}0")):
        assert read_images(zipped(path, pictures(named("{pet}/{n}.png")) | {"a.csv": content})).classes == PETS[:2]


def test_the_column_of_labels_is_asked_for_when_unclear_and_may_hold_values(path):
    zipped(path, pictures(named("{n}.png")) | {"a.csv": table("file;pet;weight", "{n}.png;{pet};{n},5")})
    with pytest.raises(InputError, match=r"a\.csv: it is not clear which of pet, weight holds the labels"):
        read_images(path)
    source = read_images(path, target="weight")
    assert (source.task, source.target, sorted(source.targets)) == ("regression", "weight", [*np.arange(12) + 0.5])


@pytest.mark.parametrize(
    ("cells", "classes", "values"),
    [
        (["0.5", "1,200.5", "#DIV/0!", "2,000"], [], [0.5, 1200.5, 2000]),
        (["10", "9", "NA", "9.0"], ["9", "10"], [1, 0, 0]),
        (["30 km/h", "50 km/h", "", "30 km/h"], ["30 km/h", "50 km/h"], [0, 1, 0]),
        (["NA", "EU", "?", "NA"], ["EU", "NA"], [1, 0, 1]),
    ],
)
def test_labels_are_numbers_or_names_as_a_person_would_read_them(path, cells, classes, values):
    rows = "".join(f"{row}.png\t{cell}\n" for row, cell in enumerate(cells))
    source = read_images(
        zipped(path, pictures(f"{row}.png" for row in range(4)) | {"a.tsv": "file\tlabel\n" + rows})
    )
    assert (source.classes, source.targets.tolist()) == (classes, values)


def test_an_empty_column_of_labels_is_not_replaced_by_another(path):
    with pytest.raises(InputError, match="its column label has no label"):
        read_images(zipped(path, pictures(named("{n}.png")) | {"a.csv": table("file,label,pet", "{n}.png,,{pet}")}))


def test_a_picture_with_two_labels_is_refused(path):
    files = pictures(named("{n}.png")) | {"a.csv": table("file,label", "{n}.png,{pet}") + "\n3.png,cat"}
    with pytest.raises(InputError, match=r"3\.png has two labels, dog and cat"):
        read_images(zipped(path, files))


def test_file_names_follow_their_pictures_when_repeats_are_dropped(path):
    files = pictures(named("train/{pet}/{n}.png", "test/{pet}/{n}.png"))
    source = read_images(zipped(path, {"test/cat/0.png": files["train/cat/0.png"]} | files))
    assert [picture(image[0]) for image in source.inputs] == [files[name] for name in source.file_names]


def test_file_names_go_only_where_the_rows_go(path):
    run = Run({"data": {"file": str(zipped(path, pictures(named("{pet}/private {n}.png"))))}})
    save(run, whole := io.BytesIO())
    assert load(whole).dataset.source.file_names == sorted(named("{pet}/private {n}.png"))
    for write in (save, export_model):
        write(run, file := io.BytesIO(), rows=False)
        with zipfile.ZipFile(file) as archive:
            assert not any(b"private 1" in archive.read(name) for name in archive.namelist())

    arrays, description = run.dataset.source.parts()
    with pytest.raises(InputError, match="file names are not one to a row"):
        Source.from_parts(arrays, description | {"file_names": ["1.png"]})
    del description["file_names"]
    assert Source.from_parts(arrays, description).file_names == []


@pytest.mark.parametrize(
    ("shape", "is_said"), [((20, 3), True), ((5, 5), True), ((8, 8), False), ((20, 9, 3), False)]
)
def test_an_array_that_may_hold_sequences_is_not_taken_for_images_silently(shape, is_said):
    notes = Run({}, (np.random.default_rng(0).random((30, *shape)), np.arange(30) % 2)).dataset.notes
    assert any("and not as sequences of" in note for note in notes) == is_said
