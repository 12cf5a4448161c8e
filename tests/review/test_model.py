"""Seeded random work by two readers, checked against plain dictionaries. No window is involved."""

import copy
import os
import random
from collections import Counter

import pytest

from mammoview.review import merging
from tests.headless import ring_row, small_cases
from tests.making import circle, write_rows

STEPS = int(os.environ.get("MAMMOVIEW_MODEL_STEPS", 1500))
PATIENTS = "ABC"
WORDS = {"diagnosis": ("benign", "malignant", ""), "margin": ("obscured", "spiculated", ""), "notes": ("x", "y", "")}
COMPARED = ("reader", "view", "radius", *WORDS)


class Reader:
    """One reader's program, and what it should hold.

    `own[patient]` is their work on that case: outlines by id, rulers, and what they have hidden. `theirs[patient]` is
    the colleague's `own` as it was at the last merge.
    """

    def __init__(self, name, start, folder, rng):
        self.name = name
        self.start = lambda: start(name, folder / f"{name}.sqlite").open(folder / "table.csv", folder / "images")
        self.folder = folder
        self.rng = rng
        self.program = self.start()
        self.own = {patient: {"outlines": {}, "rulers": [], "hidden": set()} for patient in PATIENTS}
        self.theirs = copy.deepcopy(self.own)
        self.forget_history()
        for self.patient in PATIENTS:
            (row,) = self.program.go(self.patient).outlines
            self.work["outlines"][row.id] = self.new_outline("CC", 7, diagnosis="benign", is_bare_row=True)

    @property
    def review(self):
        return self.program.review

    @property
    def work(self):
        return self.own[self.patient]

    def forget_history(self):
        self.undone = {patient: [] for patient in PATIENTS}
        self.done = {patient: [] for patient in PATIENTS}

    def new_outline(self, view, radius, **fields):
        blank = dict.fromkeys(WORDS, "") | {"finding": object(), "copy_of": "", "is_bare_row": False}
        return blank | {"reader": self.name, "view": view, "radius": radius, "finding": self.rng.random()} | fields

    def visible(self):
        theirs = self.theirs[self.patient]["outlines"]
        shown = {key: one for key, one in theirs.items() if key not in self.work["hidden"] and not one["is_bare_row"]}
        return self.work["outlines"] | shown

    def views_of(self, key):
        visible = self.visible()
        return {other: one for other, one in visible.items() if one["finding"] == visible[key]["finding"]}

    def remember(self):
        self.done[self.patient].append(copy.deepcopy(self.work))
        self.undone[self.patient].clear()

    def select_any(self, *, own=False):
        keys = sorted(self.work["outlines"] if own else self.visible(), key=self.order)
        key = self.rng.choice(keys) if keys else None
        self.review.select(key)
        return key

    def order(self, key):
        """Ids are random, so the seed only repeats a run if they are not what is sorted by."""
        return [outline.id for outline in self.program.outlines].index(key)

    def as_own(self, key):
        """What an edit of that outline has just changed: itself, an earlier copy, or a new copy of all its views."""
        outlines = self.work["outlines"]
        if key not in outlines and not any(one["copy_of"] == key for one in outlines.values()):
            finding = self.rng.random()
            made = {
                outline.copy_of: outline.id for outline in self.program.outlines if outline.id not in self.visible()
            }
            for original, one in self.views_of(key).items():
                outlines[made[original]] = one | {"reader": self.name, "finding": finding, "copy_of": original}
        return self.review.selected.id

    def has_a_copy(self, key):
        return any(one["copy_of"] in self.views_of(key) for one in self.work["outlines"].values())

    # The actions

    def draw(self):
        view = self.rng.choice(("CC", "MLO"))
        radius = self.rng.uniform(3, 12)
        self.remember()
        self.work["outlines"][self.program.draw(radius, view=view).id] = self.new_outline(view, radius)

    def relabel(self):
        name = self.rng.choice(list(WORDS))
        word = self.rng.choice(WORDS[name])
        key = self.select_any()
        if not key or self.has_a_copy(key):
            return
        is_new = self.visible()[key][name] != word
        self.review.labelling.relabel(**{name: word})
        if is_new:
            self.remember()
            key = self.as_own(key)
            for one in self.views_of(key).values() if name == "diagnosis" else [self.work["outlines"][key]]:
                one.update({name: word, "is_bare_row": False})

    def redraw(self):
        key = self.select_any()
        if key and not self.has_a_copy(key):
            radius = self.rng.uniform(3, 12)
            self.review.correct("Redraw", circle(radius, (20, 20), 12))
            self.remember()
            self.work["outlines"][self.as_own(key)].update(radius=radius, is_bare_row=False)

    def delete(self):
        if key := self.select_any():
            self.review.delete()
            self.remember()
            outlines = self.work["outlines"]
            for other in self.views_of(key) if key in outlines else []:
                outlines[other]["margin"] = outlines[other]["margin"] or outlines[key]["margin"]
            if not self.work["outlines"].pop(key, None):
                self.work["hidden"].add(key)

    def link(self):
        first = self.select_any(own=True)
        second = self.select_any(own=True)
        outlines = self.work["outlines"]
        if not second or outlines[second]["copy_of"] or outlines[first]["copy_of"]:
            return
        if len(self.views_of(second)) > 1:
            self.review.links.toggle_views()
            self.remember()
            for key in self.views_of(second):
                if outlines[key].pop("borrowed", None) == outlines[key]["diagnosis"]:
                    outlines[key]["diagnosis"] = ""
            outlines[second]["finding"] = self.rng.random()
        elif outlines[first]["view"] != outlines[second]["view"] and len(self.views_of(first)) == 1:
            editor = self.review.case_editor
            diagnoses = {outlines[key]["diagnosis"] for key in (first, second)} - {""}
            if len(diagnoses) < 2 and not any(
                editor.findings.other_views(editor.findings.outline(k)) for k in (first, second)
            ):
                self.review.links.toggle_views()
                self.remember()
                shared = {"finding": self.rng.random(), "diagnosis": "".join(diagnoses), "is_bare_row": False}
                for key in (first, second):
                    if diagnoses and not outlines[key]["diagnosis"]:
                        outlines[key]["borrowed"] = shared["diagnosis"]
                    outlines[key].update(shared)

    def rule(self):
        end = (self.rng.uniform(0, 60), 5.0)
        self.review.case_editor.add_ruler(self.program.image(), (1.0, 1.0), end)
        self.remember()
        self.work["rulers"].append(end)

    def undo(self):
        self.review.undo()
        self.move_in_history(self.done, self.undone)

    def redo(self):
        self.review.redo()
        self.move_in_history(self.undone, self.done)

    def move_in_history(self, source, target):
        if source[self.patient]:
            target[self.patient].append(self.work)
            self.own[self.patient] = source[self.patient].pop()

    def change_case(self):
        self.patient = self.rng.choice(PATIENTS)
        self.program.go(self.patient)

    def reload(self):
        self.program.open(self.folder / "table.csv", self.folder / "images").go(self.patient)

    def restart(self):
        self.program.close()
        self.program = self.start().go(self.patient)
        self.forget_history()

    def let_answers_in(self):
        self.program.settle()

    def merge_from(self, other):
        if other.review.annotations.source().images():
            assert other.program.send_to(self.program, self.folder / "sent.mvann").conflicts == 0
            self.theirs = copy.deepcopy(other.own)

    # The checks

    def check(self):
        shown = {}
        for outline in self.program.outlines:
            view = self.review.findings.image_of(outline).header.view
            radius = pytest.approx(outline.contour.box.x1 - 20)
            shown[outline.id] = (outline.reader, view, radius, *(getattr(outline.labels, name) for name in WORDS))
            views = {one.id for one in self.review.findings.finding_of(outline).outlines}
            assert views == self.views_of(outline.id).keys()
        assert shown == {key: tuple(one[name] for name in COMPARED) for key, one in self.visible().items()}

        rulers = [ruler.end for ruler in self.review.findings.rulers(self.program.image())]
        assert sorted(rulers) == sorted(self.work["rulers"] + self.theirs[self.patient]["rulers"])
        numbers = {(outline.finding, outline.reader, outline.number) for outline in self.program.outlines}
        assert len({number[1:] for number in numbers}) == len(numbers)

    def check_every_case(self):
        open_now = self.patient
        for self.patient in (*PATIENTS, open_now):
            self.program.go(self.patient)
            self.check()


WEIGHTS = {
    "draw": 7,
    "relabel": 22,
    "redraw": 8,
    "delete": 11,
    "link": 12,
    "rule": 2,
    "undo": 14,
    "redo": 7,
    "change_case": 7,
    "let_answers_in": 6,
    "merge": 3,
    "reload": 1,
    "restart": 1,
}


@pytest.mark.parametrize("seed", [0, 1])
def test_no_edit_is_lost_and_none_touches_another_case_or_reader(start, tmp_path, seed):
    small_cases(tmp_path / "images", PATIENTS)
    rows = [ring_row(patient, f"images/{patient}-CC.dcm", 7, diagnosis="benign") for patient in PATIENTS]
    write_rows(tmp_path / "table.csv", rows)
    rng = random.Random(seed)
    readers = [Reader(name, start, tmp_path, rng) for name in ("first", "second")]

    done = Counter()
    for step in range(1, STEPS + 1):
        reader, other = rng.sample(readers, 2)
        (action,) = rng.choices(list(WEIGHTS), list(WEIGHTS.values()))
        if action == "merge":
            reader.merge_from(other)
        else:
            getattr(reader, action)()
        done[action] += 1
        reader.check()
        if step % 100 == 0:
            reader.check_every_case()

    for reader in readers:
        reader.restart()
        reader.check_every_case()
    assert done.keys() == WEIGHTS.keys()


def test_one_reader_on_two_machines_is_asked_about_exactly_the_edits_that_crossed(start, tmp_path):
    """The model keeps, for each machine and label, its word and all the edits that the word knew of."""
    images = small_cases(tmp_path / "images", "A")
    machines = [start("same", tmp_path / f"{name}.sqlite").open(images) for name in ("desk", "laptop")]
    key = machines[0].draw().id
    machines[0].send_to(machines[1], tmp_path / "sent.mvann")
    models = {machine: {name: ("", set()) for name in WORDS} for machine in machines}
    rng = random.Random(0)

    conflict_count = 0
    for step in range(600):
        here, there = rng.sample(machines, 2)
        model = models[here]
        if rng.random() < 0.7:
            name = rng.choice(list(WORDS))
            word = rng.choice([other for other in WORDS[name] if other != model[name][0]])
            here.review.select(key)
            here.review.labelling.relabel(**{name: word})
            model[name] = (word, model[name][1] | {step})
        else:
            there.send_to(here, tmp_path / "sent.mvann")
            conflicts = {conflict.kept.field: conflict for conflict in here.conflicts}
            for name, (their_word, their_edits) in models[there].items():
                word, edits = model[name]
                crossed = not (edits >= their_edits or their_edits >= edits)
                assert (name in conflicts) == (crossed and word != their_word)
                if name in conflicts:
                    assert getattr(here.outlines[0].labels, name) == word
                    take_other = rng.random() < 0.5
                    merging.settle(here.review, conflicts[name], take_other=take_other)
                    model[name] = (their_word if take_other else word, edits | their_edits | {step})
                    conflict_count += 1
                else:
                    model[name] = (their_word if their_edits > edits else word, edits | their_edits)
        assert {name: getattr(here.outlines[0].labels, name) for name in WORDS} == {
            name: word for name, (word, _) in model.items()
        }
    assert conflict_count > 20
