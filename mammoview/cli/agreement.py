"""The command on several readers' annotations."""

import math
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from mammoview.cli.support import AsWritten, Jobs, OutFolder, finish, running
from mammoview.model.errors import MammoviewError
from mammoview.model.wording import counted

commands = typer.Typer()


class Settle(StrEnum):
    majority = "majority"
    staple = "staple"
    reader = "reader"


@commands.command()
def agreement(
    sources: Annotated[
        list[Path],
        typer.Argument(help="Lesion tables with an author column, or annotation files.", metavar="SOURCE..."),
    ],
    out: OutFolder,
    images: Annotated[
        list[Path] | None, typer.Option(help="A folder with the images of annotation files, for sizes and patients.")
    ] = None,
    all_read: Annotated[
        bool, typer.Option("--all-read", help="Every reader read every image, also those they marked nothing on.")
    ] = False,
    settle: Annotated[
        Settle | None, typer.Option(help="Settle what is still open. Exports and libraries then take that consensus.")
    ] = None,
    reader: Annotated[
        str, typer.Option(metavar="NAME", help="Who breaks ties; with --settle reader, whose findings are taken.")
    ] = "",
    as_written: AsWritten = False,
    jobs: Jobs = 0,
) -> None:
    """Measure how far readers agree, with Dice, Hausdorff distance, ICC and kappa: summary.json and a report."""
    from mammoview.exchange.outputs import make_folder
    from mammoview.studies.agreement.settling import Choice, Rule
    from mammoview.studies.agreement.study import study_agreement

    if settle is Settle.reader and not reader:
        raise MammoviewError("--settle reader needs --reader NAME")
    if reader and not settle:
        raise MammoviewError("--reader needs --settle")
    make_folder(out)
    choice = Choice(Rule(settle.value), reader) if settle else None
    with running("Comparing readers", jobs) as batch:
        result = study_agreement(
            sources, out, images=images or (), all_read=all_read, settle=choice, as_written=as_written, batch=batch
        )

    report = result.report
    lines = [report.sections[0].text, *_figures(report.summary), *report.warnings]
    if settle:
        settled = counted(result.newly_settled, "finding")
        lines.append(f"Settled {settled}, and left {len(result.unsettled)} open. See {out / 'consensus.csv'}")
    if settle and result.settled_before:
        lines.append(
            f"Already settled, and left so: {counted(result.settled_before, 'finding')}. To settle one again, open the "
            "same images or tables, and reopen it with Del in Window > Agreement"
        )
    lines.append(f"The report is {out / 'report.html'}")
    finish("\n".join(lines), result.skipped, result.unsettled, result.corrected)


def _figures(summary: dict[str, Any]) -> list[str]:
    lines = [] if math.isnan(summary["dice"]) else [f"Mean Dice: {summary['dice']:.3f}"]
    for label, kappa in summary["kappa"].items():
        why_not = summary["kappa_undefined"].get(label)
        lines.append(f"Kappa, {label}: undefined, since {why_not}" if why_not else f"Kappa, {label}: {kappa:.3f}")
    return lines
