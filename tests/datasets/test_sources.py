import shutil
import zipfile

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from PIL import Image
from scipy.io import savemat
from scipy.sparse import csc_array

from facelib.datasets import limits, listing, load
from facelib.errors import InputError

PIXELS = np.random.default_rng(0).integers(0, 256, (4, 6, 5), np.uint8)
FILES = ["007/2.png", "007/10.PNG", "Zoë 张/a b.png", "Zoë 张/c.happy"]
LABELS = ["007", "007", "Zoë 张", "Zoë 张"]


@pytest.fixture
def folder(tmp_path):
    for name, pixels in zip(FILES, PIXELS, strict=True):
        (path := tmp_path / "faces" / name).parent.mkdir(parents=True, exist_ok=True)
        Image.fromarray(pixels).save(path, "PNG")
    return tmp_path / "faces"


def assert_whole(faces, labels=LABELS):
    assert_array_equal(faces.images, PIXELS, strict=True)
    assert faces.labels.tolist() == labels


def test_a_folder_with_clutter_and_an_extra_top_folder_or_zipped(folder):
    for junk in ".DS_Store", "README", "007/Thumbs.db", "007/._2.png", "__MACOSX/007/2.png", "notes/a.txt":
        (folder / junk).parent.mkdir(parents=True, exist_ok=True)
        (folder / junk).write_text("not a picture")
    (folder / "nobody").mkdir()
    assert_whole(load(folder))
    assert_whole(load(folder.parent))
    assert_whole(load(shutil.make_archive(folder, "zip", folder.parent, "faces")))
    assert (load(folder).ages, load(folder).notes, load(folder).name) == (None, (), "faces")
    assert listing(folder)[[3, 0]].paths == [folder / FILES[3], folder / FILES[0]]


def test_mixed_sizes_and_colours_follow_the_stated_rule(folder):
    Image.new("RGB", (40, 40), (200, 30, 0)).save(folder / "007" / "11.jpeg")
    faces = load(folder)
    assert faces.images.shape == (5, 6, 5, 3)
    assert_array_equal(faces.images[0, ..., 2], PIXELS[0])
    assert "resampled to 6×5" in faces.notes[0]
    assert "4 grey images" in faces.notes[1]
    assert load(folder, size=(3, 2), grey=True).images.shape == (5, 3, 2)


def test_repeats_and_lone_people_are_reported(folder):
    (folder / "other").mkdir()
    shutil.copy(folder / FILES[0], folder / "other")
    notes = " ".join(load(folder).notes)
    assert "1 of the 5 images repeat" in notes
    assert "different people (007, other)" in notes
    assert "only one photograph: 007, other" in notes


def test_folders_that_cannot_be_read_say_why(folder, tmp_path):
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="empty: it holds no images"):
        load(tmp_path / "empty")
    with pytest.raises(InputError, match="not in person folders"):
        load(folder / "007")
    shutil.copytree(folder, tmp_path / "test")
    with pytest.raises(InputError, match="may be people or sittings"):
        load(tmp_path)
    (folder / "007" / "phone.HEIC").write_bytes(b"ftypheic")
    with pytest.raises(InputError, match=r"phone\.HEIC"):
        load(folder)
    with pytest.raises(InputError, match="Did you mean 'yale'"):
        load("yael")


def test_a_set_past_the_memory_limit_is_refused(folder, monkeypatch):
    monkeypatch.setattr(limits, "MEMORY_BYTES", 100)
    with pytest.raises(InputError, match="Load them smaller"):
        load(folder)
    assert len(load(folder, size=(5, 5))) == 4


def test_bad_archives_are_refused(tmp_path):
    (tmp_path / "page.zip").write_text("<!DOCTYPE html><p>Sign in")
    with pytest.raises(InputError, match=r"page\.zip: it is a web page"):
        load(tmp_path / "page.zip")
    with zipfile.ZipFile(tmp_path / "up.zip", "w") as archive:
        archive.writestr("../a.png", "")
    with pytest.raises(InputError, match="outside its folder"):
        load(tmp_path / "up.zip")


CLEAN = "path,label,age\n" + "".join(
    f"{f},{who},{age}\n" for f, who, age in zip(FILES, LABELS, ["3.5", "", "20", "41"], strict=True)
)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace("3.5", "3,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", ", "),
        CLEAN.replace("path,label,age", '"Path","LABEL",Age '),
        "My faces,,\n\n" + CLEAN.replace("\n", "\n,,\n\n"),
        "sep=,\n" + CLEAN.replace("\n", ",,\r"),
        CLEAN.replace("/", "\\"),
    ],
)
def test_a_csv_as_people_save_it(folder, text):
    (folder / "list.csv").write_bytes(text.encode())
    assert_whole(faces := load(folder / "list.csv"))
    assert_array_equal(faces.ages, [3.5, np.nan, 20, 41])


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (CLEAN.encode("utf-16"), "not UTF-8"),
        (CLEAN.replace("label", "who").encode(), "columns path and label"),
        (CLEAN.replace("20", "old").encode(), "line 4: the age 'old'"),
        (CLEAN.replace("3.5", "3,5").encode(), "line 2: more values than columns"),
        (CLEAN.replace("2.png", "3.png").encode(), "line 2: there is no file 007/3.png"),
        (CLEAN.replace(",007,3", ",,3").encode(), "line 2: the label is empty"),
        (b"path,label\n", "lists no images"),
    ],
)
def test_a_faulty_csv_names_the_cause(folder, content, cause):
    (folder / "list.csv").write_bytes(content)
    with pytest.raises(InputError, match=cause):
        load(folder / "list.csv")


COLUMN_MAJOR = PIXELS.transpose(0, 2, 1).reshape(4, 30)


@pytest.mark.parametrize(
    "content",
    [
        {"fea": COLUMN_MAJOR, "gnd": [[1.0], [1], [2], [2]]},
        {"fea": COLUMN_MAJOR / 255, "gnd": np.array(["1", "1", "2", "2"], object)},
        {"X": COLUMN_MAJOR.T, "Y": csc_array(np.eye(2)[[0, 0, 1, 1]])},
        {"x": np.moveaxis(PIXELS, 0, 2), "label": [1, 1, 2, 2]},
    ],
)
def test_matlab_files_come_upright(tmp_path, content):
    savemat(tmp_path / "a.mat", content)
    assert_whole(load(f"{tmp_path}/a.mat@6x5"), ["1", "1", "2", "2"])


def test_numpy_files_are_row_major(tmp_path):
    np.savez(tmp_path / "a.npz", X=PIXELS.reshape(4, 30), y=LABELS, ages=[1, 2, 3, 4])
    assert_whole(faces := load(f"{tmp_path}/a.npz@6x5"))
    assert faces.ages.tolist() == [1, 2, 3, 4]
    np.savez(tmp_path / "b.npz", images=PIXELS.astype(np.uint16) * 257, labels=LABELS)
    assert_whole(load(tmp_path / "b.npz"))


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"fea": COLUMN_MAJOR, "gnd": LABELS}, "what shape is an image of 30 values"),
        ({"x": PIXELS[:, :, :4], "label": LABELS}, "which axis"),
        ({"x": PIXELS - 100.0, "label": LABELS}, "values run from -"),
        ({"x": PIXELS, "label": LABELS[:3]}, "3 labels do not fit"),
        ({"pictures": PIXELS}, "it holds pictures"),
    ],
)
def test_an_ambiguous_array_file_asks(tmp_path, content, cause):
    savemat(tmp_path / "a.mat", content)
    with pytest.raises(InputError, match=cause):
        load(tmp_path / "a.mat")


def test_nothing_is_unpickled(tmp_path):
    np.savez(tmp_path / "a.npz", images=PIXELS, labels=np.array(LABELS, object))
    with pytest.raises(InputError, match="plain arrays"):
        load(tmp_path / "a.npz")


def with_columns(folder, header, *cells):
    rows = [f"{file},{label},{cell}" for file, label, cell in zip(FILES, LABELS, cells, strict=True)]
    (folder / "list.csv").write_text("\n".join([f"path,label,{header}", *rows]), "utf-8")
    return folder / "list.csv"


def test_split_and_group_columns_follow_their_rows(folder):
    file = with_columns(folder, "Split,Group", "Train,01", "TEST,02", "val,01", "probe,02")
    for faces in load(file), listing(file):
        assert faces.sides.tolist() == ["train", "test", "train", "test"]
        assert (faces[[3, 0]].sides.tolist(), faces[[3, 0]].sittings.tolist()) == (["test", "train"], ["02", "01"])
    assert "1 validation images count as training" in load(file).notes[0]
    assert "its own split: 2 images train and 2 test" in load(file).notes[1]
    blank = load(with_columns(folder, "split,group", *"," * 4))
    assert (blank.sides, blank.sittings, blank.fingerprint) == (None, None, load(folder).fingerprint)


@pytest.mark.parametrize(
    ("header", "cells", "cause"),
    [
        ("split", ["train", "tset", "train", "test"], "line 3: the split is 'tset'"),
        ("split", ["train", "test", "", "test"], "line 4: the split is ''"),
        ("group", ["a", "b", "a", ""], "line 5: the group is empty"),
        ("split,group", ["train,a", "test,b", "train,b", "test,c"], "line 4: the group 'b' is on both sides"),
    ],
)
def test_a_faulty_split_or_group_names_its_line(folder, header, cells, cause):
    with pytest.raises(InputError, match=cause):
        load(with_columns(folder, header, *cells))
