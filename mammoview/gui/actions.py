"""Every action, as one table. The menus, the keys, the tooltips and the shortcut sheet are all made from it."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Action:
    key: str
    text: str
    shortcut: str
    tip: str
    icon: str = ""
    checked: bool | None = None
    """None if it is not a switch."""


def _tool(key: str, text: str, shortcut: str, tip: str, icon: str) -> Action:
    return Action(f"tool.{key}", text, shortcut, tip, icon, key == "click")


# None draws a line in the menu.
MENUS: dict[str, tuple[Action | None, ...]] = {
    "File": (
        Action(
            "open",
            "Open files…",
            "Ctrl+O",
            "Open images, a lesion table or another tool's annotations",
            "file-image-outline",
        ),
        Action("open_folder", "Open folder…", "Ctrl+Shift+O", "Open every image under a folder", "folder-open-outline"),
        Action("archive", "Open from PACS…", "Ctrl+K", "Search an archive and fetch a study with its priors"),
        Action("samples", "Get sample studies…", "Ctrl+Shift+G", "Download a few real studies with proven masses"),
        Action("demo", "Open the demo", "Ctrl+Shift+D", "Open generated cases with a generated library"),
        None,
        Action(
            "export", "Export lesions…", "Ctrl+E", "Write a table, features, COCO, DICOM, NRRD or NIfTI, de-identified"
        ),
        Action("pdf", "Save lesion as PDF…", "Ctrl+P", "One de-identified page with the lesion and its references"),
        Action("send", "Send to PACS…", "Ctrl+Shift+K", "Store this case's contours and measures in the archive"),
        None,
        Action(
            "share", "Save annotations…", "Ctrl+Shift+S", "Write your contours and labels to a file for a colleague"
        ),
        Action("merge", "Merge annotations or SEG…", "Ctrl+M", "Take in a colleague's annotation file or a DICOM SEG"),
        Action("conflicts", "Settle conflicts…", "Ctrl+Shift+C", "Choose between two edits of the same field"),
        None,
        Action("preferences", "Preferences…", "Ctrl+,", "Your name, the contour method, interface size and keys"),
        Action("quit", "Quit", "Ctrl+Q", "Close mammoview; your work is already saved"),
    ),
    "Edit": (
        Action("undo", "Undo", "Ctrl+Z", "Take back your last change to this case, pair or library", "undo"),
        Action("redo", "Redo", "Ctrl+Shift+Z", "Make the change again", "redo"),
        None,
        Action("delete", "Delete", "Del", "Remove what is selected", "trash-can-outline"),
        Action("cancel", "Cancel or deselect", "Esc", "Drop what is being drawn, or the selection"),
        Action("next_lesion", "Next finding", ".", "Select the next finding of this case"),
        None,
        Action("next_size", "Next candidate contour", "]", "Try another size for the last click; also Shift+wheel"),
        Action("previous_size", "Previous candidate contour", "[", "Go back one size; with the brush, make it smaller"),
        Action("smooth", "Smooth contour", "S", "Take the finest wiggles off the selected contour", "blur"),
        Action(
            "spicules", "Remove or trace spicules", "Shift+S", "Take off the contour's spicules, or trace them again"
        ),
        Action("keep", "Keep the outline anyway", "Return", "Where no mass was found, keep it and show its references"),
        Action("spacing", "Set pixel size…", "Ctrl+Shift+P", "Give the pixel size of this image or its folder"),
    ),
    "Tools": (
        _tool("select", "Select", "V", "Select a finding, or drag a point of its contour", "cursor-default-outline"),
        _tool("click", "Click", "C", "Click a mass to outline it", "cursor-default-click-outline"),
        _tool("box", "Box", "B", "Drag a box round a mass to outline it", "selection"),
        _tool("freehand", "Freehand", "F", "Draw round a mass", "lasso"),
        _tool("polygon", "Polygon", "G", "Click corners; double-click or Enter closes", "vector-polygon"),
        _tool("livewire", "Follow edge", "W", "Click along the edge; double-click or Enter closes", "magnet"),
        _tool(
            "finding",
            "Other finding",
            "Shift+F",
            "Drag round calcifications, an asymmetry, a distortion or a node",
            "ellipse-outline",
        ),
        None,
        _tool("fix", "Include or exclude", "X", "Click outside to include, inside to exclude", "plus-minus-variant"),
        _tool("redraw", "Redraw a stretch", "D", "Draw from the contour to the contour", "draw"),
        _tool("brush", "Brush", "U", "Push the contour from inside or outside; [ and ] size it", "brush"),
        _tool(
            "spicule", "Spicule", "Shift+D", "Drag outwards along a spicule to add it; click one to remove it", "flare"
        ),
        None,
        _tool("ruler", "Ruler", "R", "Drag to measure; click to clear", "ruler"),
        _tool("magnifier", "Magnifier", "M", "Hold the button to magnify", "magnify"),
        _tool("mark", "Mark calcification", "K", "Click to add a mark, or on one to remove it", "dots-hexagon"),
        None,
        Action("suggest", "Suggest masses", "Ctrl+F", "Rank the places most like masses; click one to outline it"),
        Action("calcifications", "Show calcifications", "Shift+K", "Detect and mark calcifications", checked=False),
        Action(
            "next_cluster", "Next cluster", "Ctrl+Shift+F", "Zoom to each cluster of calcifications, likeliest first"
        ),
    ),
    "Label": (
        Action("describe", "Describe", ",", "Set the finding's kind, descriptors and category, with a key each"),
        None,
        Action("label.benign", "Benign", "1", "Label the finding benign"),
        Action("label.malignant", "Malignant", "2", "Label the finding malignant"),
        Action("label.normal", "Normal tissue", "3", "Label it as tissue mistaken for a mass"),
        Action("label.proof", "Next proof", "4", "Step through biopsy, follow-up and opinion"),
        Action("label.shape", "Next shape", "5", "Step through the BI-RADS shapes"),
        Action("label.margin", "Next margin", "6", "Step through the BI-RADS margins"),
        Action("label.suggested", "Accept shape and margin", "Shift+L", "Label the mass with the suggested words"),
        Action("label.birads", "Next category", "7", "Step through the BI-RADS categories"),
        Action("label.notes", "Notes", "8", "Type a note; Enter returns to the image"),
        None,
        Action("link_views", "Same finding in the other view", "9", "Link or unlink this finding and its other view"),
        Action("link_prior", "Same finding in the prior", "Ctrl+9", "Link or unlink this finding and its prior"),
        Action("choose_reference", "Reference for the report", "Shift+I", "Choose or drop the one under the cursor"),
        Action("approve", "Approve this contour", "Shift+A", "Choose this reader's contour for the library"),
        None,
        Action(
            "blind", "Blind reading", "Ctrl+B", "Hide others' contours and labels, and the references", checked=False
        ),
        Action("teach", "Teaching mode", "Ctrl+T", "Hide diagnoses until you commit to an answer", checked=False),
    ),
    "View": (
        Action("fit", "Fit, same size", "0", "Fit the breasts, all at one scale", "fit-to-screen-outline"),
        Action("true_size", "True size", "T", "A millimetre of breast is a millimetre of screen", "ruler-square"),
        Action("one_to_one", "1:1", "O", "One stored pixel to one screen pixel", "numeric-1-box-outline"),
        Action("quadrant", "Next quadrant at 1:1", "Q", "Step through the whole breast at 1:1", "view-grid-outline"),
        Action("quadrant_back", "Previous quadrant", "Shift+Q", "Go back one quadrant"),
        Action("zoom_in", "Zoom in", "=", "Zoom in; the wheel zooms at the cursor"),
        Action("zoom_out", "Zoom out", "-", "Zoom out"),
        Action("linked", "Link panes", "L", "Zoom, pan and window all panes together", "link-variant", True),
        None,
        Action("preset", "Next window", "H", "Step through the file's windows and the presets", "contrast-box"),
        Action("reset", "Reset view", "Home", "The first window, and the breasts fitted"),
        Action("invert", "Invert", "I", "Show dense tissue dark", "invert-colors", False),
        Action("enhance", "Local contrast", "E", "Raise local contrast, for display only", "auto-fix", False),
        None,
        Action("gallery", "Gallery of references", "F8", "Swap the images for the mass and all its references"),
        Action("gallery_window", "Gallery in its own window", "Shift+F8", "For another monitor; again to close it"),
        Action("fill_tiles", "Fill tiles", "Shift+G", "Let each mass fill its tile, not share a scale", checked=False),
        None,
        Action("contours", "Contours", "Shift+C", "Show contours and calipers", checked=True),
        Action(
            "landmarks", "Nipple and chest wall", "Shift+N", "Show them on every image, to drag them", checked=False
        ),
        Action("corner_text", "Corner text", "Shift+T", "Show the text in the corners", checked=True),
        Action("hide_identity", "Hide identity", "J", "Hide names, ids, dates and file names", "incognito", False),
        Action("panels", "Side panels", "F10", "Show the lists and panels beside the image", checked=True),
        Action("full_screen", "Full screen", "F11", "Use the whole screen"),
    ),
    "Case": (
        Action("next", "Next case", "N", "Go to the next case or pair"),
        Action("previous", "Previous case", "P", "Go to the previous case or pair"),
        Action("done", "Done, and next", "Y", "Flag this case as done and go on; again to unflag it"),
        Action("filter", "Filter", "/", "Type to filter the list"),
        None,
        Action("arrange.images", "Arrange images…", "Ctrl+U", "Group files into studies, and give sides and views"),
        Action("arrange.group", "Group cases", "Ctrl+J", "Make the cases selected in the list one study"),
        Action("arrange.split", "Split image off", "Ctrl+Shift+U", "Make the image under the cursor a case of its own"),
        Action("arrange.position", "Side and view…", "Shift+V", "Correct or flip the image under the cursor"),
        Action("finding_view", "Side and view of the finding…", "Ctrl+Shift+V", "Correct or flip its image"),
        None,
        Action("next_hanging", "Next hanging", "Right", "Step through the hangings", "chevron-right"),
        Action("previous_hanging", "Previous hanging", "Left", "Go back one hanging", "chevron-left"),
        Action("hang.four", "Four views", "F2", "All views at once"),
        Action("hang.cc", "CC pair", "F3", "Both CC views"),
        Action("hang.mlo", "MLO pair", "F4", "Both MLO views"),
        Action("hang.breast", "One breast", "F5", "Both views of one breast; again for the other"),
        Action("hang.prior", "Current against prior", "F6", "Each view beside its prior; again for the next"),
        Action("hang.beside", "Beside the routine view", "Shift+F6", "Each extra view or repeat; again for the next"),
        Action("hang.single", "One image", "F7", "The image under the cursor alone; again for the next"),
        None,
        Action("next_slice", "Next slice", "Up", "Scroll a tomosynthesis volume; also Ctrl+wheel"),
        Action("previous_slice", "Previous slice", "Down", "Scroll back one slice"),
        Action("compare_mode", "Next comparison", "Z", "Side by side, swipe, flicker, checkerboard, difference"),
        Action("trust_map", "Show the trust map", "Shift+Z", "Where the film's fit can be trusted", checked=False),
    ),
    "Report": (
        Action("report.show", "Show the report", "F12", "Show this study's report beside the images", checked=False),
        Action("report.finish", "Finish", "F9", "Call breasts with no finding negative, make the report final, go on"),
        None,
        Action("report.composition.a", "a: almost entirely fatty", "Alt+1", "Set the breast composition to a"),
        Action("report.composition.b", "b: scattered fibroglandular", "Alt+2", "Set the breast composition to b"),
        Action("report.composition.c", "c: heterogeneously dense", "Alt+3", "Set the breast composition to c"),
        Action("report.composition.d", "d: extremely dense", "Alt+4", "Set the breast composition to d"),
        None,
        Action("report.copy", "Copy as text", "Ctrl+Shift+R", "Copy the report just finished, or else this study's"),
        Action("report.pdf", "Save report as PDF…", "Ctrl+Shift+J", "Save that report with key images and references"),
        Action("report.send", "Send report to PACS…", "Shift+F12", "Store that report in the archive, in its study"),
        Action("report.worklist", "Export worklist…", "Ctrl+Shift+E", "Write the findings and categories as a table"),
    ),
    "Library": (
        Action("library.add", "Add to library", "A", "Add the selected mass, in all its views, to the library"),
        Action(
            "library.get", "Get the reference library…", "Ctrl+G", "Download CBIS-DDSM's proven masses; it asks first"
        ),
        Action("library.open", "Open library…", "Ctrl+L", "Choose the reference library"),
        Action("library.new", "New library…", "Ctrl+N", "Start an empty library"),
        Action("library.import", "Import cases…", "Ctrl+I", "Add a public data set or a lesion table"),
        Action("library.merge", "Merge a library…", "Ctrl+Shift+M", "Take in another library's lesions"),
        Action("library.export", "Export library…", "Ctrl+Shift+L", "Write its lesions on their crops, in any format"),
        None,
        Action(
            "library.save_next",
            "Save and next",
            "Ctrl+Return",
            "Flag the reference checked; go to the next that is not",
        ),
        Action(
            "library.check", "Checked or not", "Ctrl+Shift+Y", "Flag the selected references checked, or take that back"
        ),
        Action("library.recontour", "Re-contour…", "Ctrl+R", "Correct the selected reference's contour"),
        Action(
            "library.exclude", "Exclude or include", "Ctrl+Shift+X", "Keep references in the file, but out of searches"
        ),
    ),
    "Window": (
        Action("go.Review", "Review", "Ctrl+1", "Read cases and look up masses"),
        Action("go.Compare", "Compare", "Ctrl+2", "Film against digital"),
        Action("go.Library", "Library", "Ctrl+3", "Browse and look after the library"),
        Action("go.Evaluate", "Evaluate", "Ctrl+4", "Measure how well the library answers"),
        Action("monitors", "Monitors…", "Ctrl+Shift+W", "Give each monitor its role and its interface size"),
        Action("slides", "Slides…", "Ctrl+5", "Search a library of microscopy fields"),
        Action("reader_studies", "Reader studies…", "Ctrl+6", "Read, plan or analyse a study of the references"),
        Action("agreement", "Agreement…", "Ctrl+7", "Compare the open worklist's readers, and settle a consensus"),
    ),
    "Help": (
        Action("shortcuts", "Keys and mouse", "F1", "Show every key"),
        Action("about", "About", "Shift+F1", "Version, purpose, and where your data and the log are"),
    ),
}
ACTIONS = {action.key: action for actions in MENUS.values() for action in actions if action}
MOUSE = (
    ("Left button", "The active tool"),
    ("Drag the nipple or chest wall", "Move it; a double click puts it back"),
    ("Right drag", "Window: sideways for contrast, up and down for brightness"),
    ("Middle drag, or Space and drag", "Pan"),
    ("Wheel", "Zoom at the cursor"),
    ("Shift+wheel", "Other candidate contours, or the brush's size"),
    ("Ctrl+wheel", "Slices"),
)
