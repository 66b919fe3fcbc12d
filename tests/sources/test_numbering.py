"""Frame numbers meet the right pictures, as the pixels show."""

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hda_mil import InputError
from tests.sources.exports import count_checked, cvat, cvat_task, cvat_track, lay_out, mot, read


def film(path, count, white):
    writer = cv2.VideoWriter(str(path.with_suffix(".avi")), cv2.VideoWriter.fourcc(*"MJPG"), 10, (32, 16))
    for number in range(count):
        writer.write(np.full((16, 32, 3), 255 * (number in white), np.uint8))
    writer.release()
    path.with_suffix(".avi").rename(path)


@given(
    start=st.integers(0, 4),
    step=st.integers(1, 3),
    size=st.integers(4, 6),
    pictures=st.sampled_from(["CVAT's own", "all, from 0", "all, from 1", "the task's, from 0", "the task's, from 1"]),
)
def test_cvat_tracks_land_on_their_pictures_or_ask(tmp_path_factory, start, step, size, pictures):
    span = range(start, start + step * size, step)
    first = int(pictures.endswith("1"))
    if pictures == "CVAT's own":
        frames = {frame: frame for frame in span}
    else:
        frames = dict(enumerate(range(span.stop + 3) if pictures.startswith("all") else span, first))
    files = {f"images/frame_{number:06}.PNG": frame in span[1:3] for number, frame in frames.items()}
    files["annotations.xml"] = cvat(cvat_task(span), cvat_track(span[1:3], outside=span[3]))
    root = lay_out(tmp_path_factory.mktemp("cvat"), files)
    answers = []
    if pictures.startswith("the task's") and list(frames) not in (list(span), [frame + 1 for frame in span]):
        answers = [f"source.first_frame={start}"]
    elif pictures == "all, from 1" and start == 1:
        answers = ["source.first_frame=0"]
    if answers:
        with pytest.raises(InputError, match=answers[0].replace("=", " = ")):
            read(root)
    assert count_checked(root, *answers) == (size, 2)


@pytest.mark.parametrize(
    "names", [["IMG_02", "IMG_04", "IMG_06", "IMG_08"], ["a", "b", "c", "d"], ["a7", "a8", "b1", "b2"], list("5678")]
)
@pytest.mark.parametrize("tracks", [cvat_track([1], 2) + cvat_track([2], 3), cvat_track([1, 2], 3)], ids=range(2))
def test_a_frame_of_a_cvat_task_of_pictures_is_a_place(tmp_path, names, tracks):
    files = {f"images/{name}.png": place in (1, 2) for place, name in enumerate(names)}
    lay_out(tmp_path, files | {"annotations.xml": cvat(cvat_task(range(4), "annotation"), tracks)})
    assert count_checked(tmp_path) == (4, 2)
    (tmp_path / f"images/{names[0]}.png").unlink()
    with pytest.raises(InputError, match="3 pictures for 4 frames"):
        read(tmp_path)


def test_places_are_not_guessed_where_names_sort_in_two_ways(tmp_path):
    task = cvat(cvat_task(range(2), "annotation"), cvat_track([1]))
    with pytest.raises(InputError, match="CVAT for images"):
        read(lay_out(tmp_path, {"9.png": True, "10.png": False, "annotations.xml": task}))


@pytest.mark.parametrize(
    ("track", "expected"),
    [(cvat_track([2, 3, 7], 8), (7, 3)), (cvat_track([2, 3], 8), (6, 2)), (cvat_track([2, 3]), (4, 2))],
    ids=["within", "before its end", "up to the task's end"],
)
def test_frames_that_cvat_deleted_are_not_empty(tmp_path, track, expected):
    film(tmp_path / "v.avi", 10, white=range(2, 8))
    lay_out(tmp_path, {"annotations.xml": cvat(cvat_task(range(10)), track)})
    assert count_checked(tmp_path, "source.unlisted=empty") == expected


@pytest.mark.parametrize("beside", ["videos", "pictures"])
def test_a_cvat_project_numbers_on_within_each_subset(tmp_path, beside):
    tasks, tracks = "", ""
    for name, subset, offset in [("a", "Test", 0), ("b", "Train", 0), ("c", "Train", 5)]:
        more = f"<id>{name}</id><name>{name}</name><subset>{subset}</subset>"
        tasks += f"<task>{cvat_task(range(5), more=more)}</task>"
        tracks += cvat_track([offset + 1, offset + 2], offset + 3, f'task_id="{name}"')
        if beside == "videos":
            film(tmp_path / f"{name}.avi", 5, white=(1, 2))
        else:
            lay_out(tmp_path, {f"images/{subset}/frame_{offset + n:06}.PNG": n in (1, 2) for n in range(5)})
    lay_out(tmp_path, {"annotations.xml": cvat(f"<tasks>{tasks}</tasks>", tracks, "project")})
    assert count_checked(tmp_path) == (15, 6)
    assert [set(each.parts.values()) for each in read(tmp_path).sequences.values()] == [{"test"}, {"train"}, {"train"}]


def test_cvat_jobs_in_folders_of_their_own(tmp_path):
    for folder, subset in (("hall", "Train"), ("yard", "Validation")):
        job = cvat(cvat_task(range(5, 9), more=f"<subset>{subset}</subset>"), cvat_track([6], 7), "job")
        pictures = {f"images/frame_{n:06}.PNG": n == 6 for n in range(5, 9)}
        lay_out(tmp_path / folder, pictures | {"annotations.xml": job})
    assert count_checked(tmp_path) == (8, 2)
    found = {name: set(each.parts.values()) for name, each in read(tmp_path).sequences.items()}
    assert found == {"hall": {"train"}, "yard": {"test"}}


@pytest.mark.parametrize("format", ["mot", "csv"])
@given(frames_from=st.integers(0, 1), pictures_from=st.integers(0, 1), white=st.sets(st.integers(0, 4), min_size=1))
def test_an_answer_settles_frames_and_pictures_from_0_or_1(tmp_path_factory, format, frames_from, pictures_from, white):
    rows = mot(sorted(place + frames_from for place in white))
    files = {f"v/img1/{place + pictures_from:06}.png": place in white for place in range(5)}
    files |= {"v/gt/gt.txt": rows} if format == "mot" else {"v.csv": "frame,track,x,y,w,h,a,b,c\n" + rows}
    root = lay_out(tmp_path_factory.mktemp(format), files)
    assert count_checked(root, "source.unlisted=empty", f"source.first_frame={frames_from}") == (5, len(white))
    # Unasked, the format's custom holds where the pictures follow it and no frame speaks against it.
    custom = 1 if format == "mot" else 0
    touches_an_end = (0 if frames_from == 0 else 4) in white
    if pictures_from != custom and not touches_an_end:
        with pytest.raises(InputError, match=r"source\.first_frame"):
            read(root)
    elif frames_from == custom or touches_an_end:
        assert count_checked(root, "source.unlisted=empty") == (5, len(white))


@pytest.mark.parametrize("numbers", [range(5), range(10, 15), range(0, 25, 5), [0, 1, 4, 5, 6]])
def test_cvats_mot_counts_places_and_every_picture_was_looked_at(tmp_path, numbers):
    files = {f"img1/frame_{number:06}.PNG": place in (1, 2) for place, number in enumerate(numbers)}
    lay_out(tmp_path, files | {"gt/gt.txt": mot([2, 3]), "gt/labels.txt": "person"})
    assert count_checked(tmp_path) == (5, 2)


def test_an_excerpt_whose_frames_count_anew_is_asked_about(tmp_path):
    files = {f"img1/{number}.png": number == 302 for number in range(301, 306)}
    lay_out(tmp_path, files | {"gt/gt.txt": mot([2]), "seqinfo.ini": "[Sequence]\nseqLength=5"})
    with pytest.raises(InputError, match="first_frame = 1 if it is the one numbered 302"):
        read(tmp_path)
    assert count_checked(tmp_path, "source.first_frame=1") == (5, 1)


def test_a_later_clip_counts_as_the_first_does(tmp_path):
    files = {f"{video}/{n}.png": n % 5 == 0 for video, start in (("a", 0), ("b", 9)) for n in range(start, start + 4)}
    lay_out(tmp_path, files | {"boxes.csv": "video,frame,x,y,w,h\na,0,1,1,8,8\nb,10,1,1,8,8\n"})
    assert count_checked(tmp_path, "source.unlisted=empty") == (8, 2)


@pytest.mark.parametrize(
    ("rest", "flaw"), [("1,1,0.1,3.1,2.2,9.5", "occluded"), ("1,7", "ignored"), ("1,3.1,0.1,9", None), ("1", None)]
)
def test_mots_columns(tmp_path, rest, flaw):
    [footage] = read(lay_out(tmp_path, {"img1/1.png": True, "gt/gt.txt": mot([1], rest)})).sequences.values()
    assert [found.flaw for found in footage.frames[0].annotations] == [flaw]


@pytest.mark.parametrize("suffix", [".MTS", ".m2ts", ".3gp", ".flv"])
def test_videos_are_found_by_their_suffix(tmp_path, suffix):
    film(tmp_path / f"v{suffix}", 4, white=[2])
    lay_out(tmp_path, {"boxes.csv": f"video,frame,x,y,w,h\nv{suffix},2,1,1,8,8\n"})
    assert read(tmp_path).sequences["v"].pixels.name == f"v{suffix}"


@pytest.mark.parametrize("separator", ["\t", " ", ", "])
def test_mot_with_other_separators(tmp_path, separator):
    files = {"img1/1.png": False, "img1/2.png": True, "gt/gt.txt": mot([2]).replace(",", separator)}
    assert count_checked(lay_out(tmp_path, files)) == (2, 1)
