"""Each tool's files, made as the tool writes them, give the lesion at its known place."""

import base64
import csv
import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image, ImageOps
from pycocotools import mask as coco_masks

from mammoview.exchange.lesion_table import Record, Skipped
from mammoview.exchange.other_tools.class_names import diagnosis_in, is_no_mass
from mammoview.exchange.sources import read_source
from mammoview.imaging.masks import fill
from mammoview.imaging.turns import EXIF_ORIENTATION, Turn
from mammoview.model.contour import Box
from mammoview.model.errors import FileError
from mammoview.review.worklist import scan
from tests.making import write_rows

WIDTH, HEIGHT = 200, 320
# An L along pixels' edges, which no flip or turn leaves the same.
CORNERS = [[40, 60], [100, 60], [100, 80], [60, 80], [60, 140], [40, 140]]
FLAT = np.ravel(CORNERS).tolist()
INSIDE = np.zeros((HEIGHT, WIDTH), bool)
INSIDE[60:80, 40:100] = INSIDE[60:140, 40:60] = True
BOX = Box(40, 60, 99, 139)


def picture(path, size=(WIDTH, HEIGHT)):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.random.default_rng(0).integers(1, 200, size[::-1], np.uint8)).save(path)
    return path


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content), "utf-8")
    return path


def table(*rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def coco(folder, *annotations, name="i.png", label="malignant mass", size=(WIDTH, HEIGHT)):
    document = {
        "images": [{"id": 7, "file_name": name, "width": size[0], "height": size[1]}],
        "categories": [{"id": 2, "name": label}],
        "annotations": [{"id": n, "image_id": 7, "category_id": 2, **one} for n, one in enumerate(annotations)],
    }
    return write(folder / "a.json", document)


def labelme(folder, *shapes, **more):
    shapes = [{"label": "Malignant", "shape_type": "polygon", "points": CORNERS} | shape for shape in shapes]
    return write(folder / "i.json", {"shapes": shapes, "imagePath": "i.png"} | more)


def cvat(folder, tag, **attributes):
    listed = " ".join(f'{name}="{value}"' for name, value in attributes.items())
    shape = f'<{tag} label="mass" {listed}><attribute name="Pathology">malignant</attribute></{tag}>'
    image = f'<image id="0" name="i.png" width="{WIDTH}" height="{HEIGHT}">{shape}</image>'
    return write(folder / "annotations.xml", f"<annotations><version>1.1</version>{image}</annotations>")


def via_2(folder, shape, project=False):
    regions = [{"shape_attributes": shape, "region_attributes": {"type": {"malignant": True}, "note": "by the nipple"}}]
    images = {"i.png99": {"filename": "i.png", "size": 99, "regions": regions, "file_attributes": {}}}
    return write(folder / "via.json", {"_via_img_metadata": images} if project else images)


def via_2_table(folder, shape):
    header = ["filename", "file_size", "file_attributes", "region_shape_attributes", "region_attributes"]
    rows = [["i.png", 99, "{}", json.dumps(shape), '{"malignant":"yes"}'], ["j.png", 99, "{}", "{}", "{}"]]
    return write(folder / "via.csv", table(header, *rows))


CHOICES = {"1": {"aname": "kind", "options": {"0": "benign", "1": "malignant"}}}


def via_3(folder, xy):
    document = {
        "attribute": CHOICES,
        "file": {"4": {"fname": "i.png"}},
        "view": {"1": {"fid_list": [4]}},
        "metadata": {"1_abc": {"vid": "1", "z": [], "xy": xy, "av": {"1": "1"}}},
    }
    return write(folder / "via.json", document)


def via_3_table(folder, xy):
    top = (
        f"# Exported using VGG Image Annotator\n# ATTRIBUTE = {json.dumps(CHOICES)}\n"
        "# CSV_HEADER = metadata_id,file_list,flags,temporal_coordinates,spatial_coordinates,metadata\n"
    )
    return write(folder / "via.csv", top + table(["1_abc", '["i.png"]', 0, "[]", json.dumps(xy), '{"1":"1"}']))


def yolo(folder, points, *more):
    write(folder / "classes.txt", "nipple\nmalignant\n")
    return write(folder / "i.txt", " ".join(map(str, [1, *np.divide(points, (WIDTH, HEIGHT)).ravel(), *more])))


def runs(pixels):
    """Of off and on in turn."""
    edges = np.flatnonzero(np.diff(pixels.ravel(), prepend=False))
    return np.diff([0, *edges, pixels.size]).tolist()


def packed(mask):
    encoded = coco_masks.encode(np.asfortranarray(mask, np.uint8))
    return {"size": encoded["size"], "counts": encoded["counts"].decode()}


def png(pixels):
    content = io.BytesIO()
    Image.fromarray(pixels.astype(np.uint8)).save(content, "PNG")
    return base64.b64encode(content.getvalue()).decode()


CROP = INSIDE[60:140, 40:100]
VIA_POLYGON = {"name": "polygon", "all_points_x": FLAT[::2], "all_points_y": FLAT[1::2]}
OUTLINES = {
    "COCO polygon": lambda folder: coco(folder, {"segmentation": [FLAT], "bbox": [1, 1, 9, 9]}),
    "COCO overlapping polygons": lambda folder: coco(
        folder, {"segmentation": [[40, 60, 100, 60, 100, 80, 40, 80], [40, 60, 60, 60, 60, 140, 40, 140]]}
    ),
    "COCO packed runs": lambda folder: coco(folder, {"segmentation": packed(INSIDE)}),
    "COCO runs": lambda folder: coco(folder, {"segmentation": {"size": [HEIGHT, WIDTH], "counts": runs(INSIDE.T)}}),
    "labelme polygon": lambda folder: labelme(folder, {}),
    "labelme closed line": lambda folder: labelme(folder, {"shape_type": "linestrip", "points": [*CORNERS, [40, 61]]}),
    "labelme mask": lambda folder: labelme(
        folder, {"shape_type": "mask", "points": [[40, 60], [99, 139]], "mask": png(CROP)}
    ),
    "CVAT polygon": lambda folder: cvat(folder, "polygon", points=";".join(f"{x},{y}" for x, y in CORNERS)),
    "CVAT mask": lambda folder: cvat(folder, "mask", rle=str(runs(CROP))[1:-1], left=40, top=60, width=60, height=80),
    "VIA 2 export": lambda folder: via_2(folder, VIA_POLYGON),
    "VIA 2 project": lambda folder: via_2(folder, VIA_POLYGON, project=True),
    "VIA 2 table": lambda folder: via_2_table(folder, VIA_POLYGON),
    "VIA 3 project": lambda folder: via_3(folder, [7, *FLAT]),
    "VIA 3 table": lambda folder: via_3_table(folder, [7, *FLAT]),
    "YOLO polygon": lambda folder: yolo(folder, CORNERS),
}
BOXES = {
    "COCO": lambda folder: coco(folder, {"segmentation": [], "bbox": [40, 60, 60, 80]}),
    "labelme, drawn upwards": lambda folder: labelme(
        folder, {"shape_type": "rectangle", "points": [[100, 140], [40, 60]]}
    ),
    "CVAT, turned": lambda folder: cvat(folder, "box", xtl=30, ytl=70, xbr=110, ybr=130, rotation=90),
    "CVAT ellipse": lambda folder: cvat(folder, "ellipse", cx=70, cy=100, rx=30, ry=40),
    "VIA 2 ellipse": lambda folder: via_2(
        folder, {"name": "ellipse", "cx": 70, "cy": 100, "rx": 40, "ry": 30, "theta": np.pi / 2}
    ),
    "VIA 3": lambda folder: via_3(folder, [2, 40, 60, 60, 80]),
    "YOLO with a confidence": lambda folder: yolo(folder, [[70, 100], [60, 80]], 0.93),
    "YOLO oriented": lambda folder: yolo(folder, [[40, 60], [100, 60], [100, 140], [40, 140]]),
}


@pytest.fixture
def folder(tmp_path):
    return picture(tmp_path / "set" / "i.png").parent


@pytest.mark.parametrize("form", OUTLINES)
def test_an_outline_lies_on_the_pixels_that_were_drawn(folder, form):
    file = OUTLINES[form](folder)
    (row,) = read_source(file)
    assert np.array_equal(fill(row.outline, INSIDE.shape), INSIDE)
    assert row.outline.box.low == pytest.approx([39.5, 59.5], abs=0.01)
    assert row.image == folder / "i.png"
    assert row.labels.diagnosis == "malignant"
    assert not row.remark
    assert read_source(folder) == [row]


@pytest.mark.parametrize("form", BOXES)
def test_a_box_is_a_prompt_whose_ends_are_its_pixels(folder, form):
    (row,) = read_source(BOXES[form](folder))
    assert row.outline is None
    assert row.box.low == pytest.approx(BOX.low)
    assert row.box.high == pytest.approx(BOX.high)


@pytest.mark.parametrize("orientation", range(2, 9))
def test_shapes_lie_on_the_picture_as_its_exif_turns_it(folder, orientation):
    turn = Turn.of_exif(orientation)
    exif = Image.Exif()
    exif[EXIF_ORIENTATION] = orientation
    Image.fromarray(turn.stored(INSIDE).astype(np.uint8)).save(folder / "i.png", exif=exif)
    assert np.array_equal(ImageOps.exif_transpose(Image.open(folder / "i.png")), INSIDE)
    for form in ("labelme polygon", "CVAT mask", "YOLO polygon"):
        (row,) = read_source(OUTLINES[form](folder))
        stored = row.open().read().pixels > 0
        assert np.array_equal(fill(row.outline, stored.shape), stored)


def test_a_point_is_a_click_and_a_circle_its_box(folder):
    (point,) = read_source(labelme(folder, {"shape_type": "point", "points": [[50.5, 70.5]]}))
    (circle,) = read_source(via_3(folder, [9, 30, 70, 70, 70, 50, 90]))
    assert point.click == (50, 70)
    assert circle.box == Box(30, 50, 69, 89)


def test_coco_polygons_cover_what_pycocotools_says(folder):
    polygon = [40.2, 60.7, 120.9, 70.1, 90.4, 150.6]
    (row,) = read_source(coco(folder, {"segmentation": [polygon]}))
    ours = coco_masks.encode(np.asfortranarray(fill(row.outline, INSIDE.shape), np.uint8))
    assert coco_masks.iou([ours], coco_masks.frPyObjects([polygon], HEIGHT, WIDTH), [0])[0, 0] > 0.99


def test_our_own_coco_comes_back_whole(folder, tmp_path, command):
    cells = {"id": "m 1", "image": "i.png", "outline": " ".join(map(str, FLAT)), "diagnosis": "benign", "birads": "4A"}
    write_rows(folder / "t.csv", [cells | {"margin": "obscured", "proof": "biopsy", "author": "Ann"}])
    assert command("export", folder / "t.csv", "--format", "coco", "--keep-identity", "-o", tmp_path / "out")[0] == 0
    (before,) = read_source(folder / "t.csv")
    (after,) = read_source(tmp_path / "out")
    assert after.id == "m 1"
    assert after.outline == before.outline
    assert after.labels == before.labels
    assert after.author == "Ann"
    code, said, _ = command("library", "add", tmp_path / "a.mvlib", tmp_path / "out" / "annotations.json")
    assert code == 0
    assert "1 added" in said


def test_our_own_attributes_are_kept(folder):
    attributes = {"lesion": "a", "author": "", "origin": "corrected", "frame": 12, "patient": "P1", "mass": "m"}
    attributes |= {"side": "L", "view": "MLO", "row_mm": 0.1, "column_mm": 0.2}
    (row,) = read_source(coco(folder, {"segmentation": [FLAT], "attributes": attributes}))
    assert [row.patient, row.mass, row.side, row.view, row.origin] == ["P1", "m", "L", "MLO", "corrected"]
    assert row.spacing.column_mm == 0.2
    assert row.frame == 0  # The exported picture is that slice alone.


def test_another_size_is_scaled_if_even_and_otherwise_refused(folder):
    halved = {"segmentation": [np.divide(FLAT, 2).tolist()]}
    (scaled,) = read_source(coco(folder, halved, size=(WIDTH / 2, HEIGHT / 2)))
    (turned,) = read_source(coco(folder, halved, size=(HEIGHT, WIDTH)))
    assert np.array_equal(fill(scaled.outline, INSIDE.shape), INSIDE)
    assert "100x160" in scaled.remark
    assert "320x200 pixels, but its image is 200x320" in turned.cause


@pytest.mark.parametrize(
    "name", ["C:\\work\\old\\i.png", "..\\set\\i.png", "/gone/I.PNG", "http://x.invalid/i.png?a=1"]
)
def test_an_image_is_found_after_a_move(folder, name):
    (row,) = read_source(labelme(folder, {}, imagePath=name))
    assert row.image.samefile(folder / "i.png")


def test_the_usual_layouts_are_followed(tmp_path):
    for subset in ("train", "val"):
        picture(tmp_path / "images" / subset / "i.png")
    picture(tmp_path / "masks" / "val" / "i.png")
    file = coco(tmp_path / "annotations", {"segmentation": [FLAT]})
    assert "may be" in read_source(file)[0].cause
    assert read_source(file.rename(file.with_name("instances_val.json")))[0].image == tmp_path / "images/val/i.png"

    write(tmp_path / "labels" / "val" / "i.txt", "0 .5 .5 .2 .2\n1 .2 .2 .1 .1\n")
    mass, nipple = read_source(write(tmp_path / "data.yaml", "names:\n  0: benign\n  1: nipple\n"))
    assert mass.image == tmp_path / "images/val/i.png"
    assert mass.labels.diagnosis == "benign"
    assert not nipple.fault


def test_another_patients_image_of_the_same_name_is_never_taken(tmp_path):
    picture(tmp_path / "p1" / "i.png")
    labelme(tmp_path / "p2", {})
    images = [{"id": n, "file_name": f"old/p{n}/i.png"} for n in (1, 2)]
    annotations = [{"image_id": n, "segmentation": [FLAT]} for n in (1, 2)]
    write(tmp_path / "a.json", {"images": images, "annotations": annotations})
    first, second, alone = read_source(tmp_path)
    assert first.image == tmp_path / "p1" / "i.png"
    assert "is not beside it" in second.cause
    assert "is not beside it" in alone.cause


def test_an_embedded_image_stands_in_for_a_missing_one(tmp_path):
    (row,) = read_source(labelme(tmp_path / "alone", {}, imageData=png(INSIDE * 200)).parent)
    assert np.array_equal(row.open().read().pixels > 0, INSIDE)
    assert "embedded" in row.remark


def test_every_part_of_a_shape_is_kept_or_reported(folder):
    mask = INSIDE.copy()
    mask[200:220, 20:40] = mask[300, 5] = True
    large, small, speck = read_source(coco(folder, {"segmentation": packed(mask)}))
    assert fill(large.outline, mask.shape).sum() == INSIDE.sum()
    assert fill(small.outline, mask.shape).sum() == 400
    assert "part 2 of 2" in small.remark
    assert large.id != small.id
    assert "1 of its parts" in speck.cause


def test_parts_that_yolo_joins_by_a_line_are_two(folder):
    square = [[130, 200], [160, 200], [160, 230], [130, 230], [130, 200]]
    rows = read_source(yolo(folder, [*CORNERS[:5], *square, *CORNERS[4:]]))
    assert [fill(row.outline, INSIDE.shape).sum() for row in rows] == [INSIDE.sum(), 900]


def test_ids_outlast_a_move_a_new_order_and_a_small_edit(folder):
    other = {"points": np.add(CORNERS, (70, 150)).tolist()}
    first, second, beside_it = read_source(labelme(folder, {}, other, {"points": np.add(CORNERS, 1).tolist()}))
    assert len({first.id, second.id, beside_it.id}) == 3
    moved = shutil.copytree(folder, folder.with_name("moved"))
    again = read_source(labelme(moved, other, {"points": [[41, 60], *CORNERS[1:]]}))
    assert [row.id for row in again] == [second.id, first.id]


def test_a_project_and_its_export_give_each_lesion_once(folder):
    via_2(folder, VIA_POLYGON)
    via_2_table(folder, VIA_POLYGON)
    assert [type(row) for row in read_source(folder)] == [Record, Skipped]


@pytest.mark.parametrize(
    ("name", "diagnosis"),
    [
        *[
            (name, "")
            for name in ("Segment_1", "breast lesion", "probably benign", "non-malignant", "benign/malignant")
        ],
        *[(name, "benign") for name in ("BENIGN_WITHOUT_CALLBACK", "benignMass", "benign mass with calcifications")],
        *[(name, "malignant") for name in ("breast cancer", "Malignant2")],
        *[(name, None) for name in ("Left breast", "nipple", "pectoral_muscle", "malignant calcification", "non-mass")],
    ],
)
def test_what_a_class_name_says(name, diagnosis):
    assert (None if is_no_mass(name) else diagnosis_in(name)) == diagnosis


@pytest.mark.parametrize(
    ("shape", "cause", "fault"),
    [
        ({"label": "nipple"}, "'nipple' is not a mass", False),
        ({"shape_type": "line", "points": CORNERS[:2]}, "a line is not a mass", False),
        ({"points": CORNERS[:2]}, "three points", True),
        ({"points": [["a", 1]]}, "cannot be read", True),
        ({"points": np.add(CORNERS, 900).tolist()}, "outside its image", True),
        ({"points": [[0, 0], [199, 0], [199, 319]] * 1000}, "tangled", True),
        ({"flags": {"benign": True}}, "both benign and malignant", True),
        ({"shape_type": "mask", "mask": "AAAA"}, "not a whole PNG", True),
    ],
)
def test_a_shape_that_is_left_out_spoils_no_other(folder, shape, cause, fault):
    left_out, kept = read_source(labelme(folder, shape, {}))
    assert "i.json, shape 1" in left_out.where
    assert cause in left_out.cause
    assert left_out.fault == fault
    assert kept.outline


def test_runs_that_are_too_few_too_many_or_huge_are_refused(folder):
    whole = packed(INSIDE)
    for counts in ([5, 5], whole["counts"][:12], whole["counts"] * 2):
        (row,) = read_source(coco(folder, {"segmentation": whole | {"counts": counts}}))
        assert isinstance(row, Skipped)
    (row,) = read_source(cvat(folder, "mask", rle="0, 10000000000", left=0, top=0, width=10**5, height=10**5))
    assert "megapixels" in row.cause


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.json", '{"shapes": [', "cut off"),
        ("a.json", "[" * 100_000, "cut off"),
        ("a.json", "[1]", "is not a COCO"),
        ("a.xml", "<annotations><image", "cut off"),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x">]><annotations>&e;</annotations>', "EntitiesForbidden"),
        ("a.xml", "<annotations><track/></annotations>", "CVAT for images"),
        ("a.zip", "PK", "unpack it"),
    ],
    ids=range(7),
)
def test_a_bad_file_is_named_with_its_cause(folder, name, content, cause):
    with pytest.raises(FileError, match=f"{name}: .*{cause}"):
        read_source(write(folder / name, content))


def test_the_worklist_opens_a_tools_file_with_its_shapes(folder):
    (view,) = scan([labelme(folder, {})])
    assert view.header.path == folder / "i.png"
    assert view.records[0].outline
