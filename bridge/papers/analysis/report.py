"""An analysis, from the recording to the page."""

import contextlib
from pathlib import Path

from bridge.errors import BridgeError
from bridge.papers.analysis import behaviour, sarn
from bridge.papers.analysis.trace import is_sarn, trace
from bridge.papers.analysis.transcript import Transcript, read_transcript
from bridge.papers.page import Page
from bridge.papers.progress import ShowProgress
from controllers import Spec


def analyse(
    recording: Path, out: Path, controller: Spec | None, agent: int, progress: ShowProgress
) -> list[str]:
    """Writes the page to `out`, and returns its main findings."""
    if not recording.is_file():
        raise BridgeError(f"There is no recording {recording}; make one with serve --record DIR.")
    if out.suffix.lower() not in (".html", ".htm") or (out.exists() and out.samefile(recording)):
        raise BridgeError(f"{out} is no name for the page; give --out a new one, ending in .html.")
    with progress("reading", recording.stat().st_size) as advance:
        transcript = read_transcript(recording, agent, advance)
    page = Page(f"An analysis of the session {transcript.setup.name}")
    findings = explain(recording, transcript, page, controller, progress)
    out.parent.mkdir(parents=True, exist_ok=True)
    page.write(out)
    return findings


def explain(
    recording: Path,
    transcript: Transcript,
    page: Page,
    controller: Spec | None = None,
    progress: ShowProgress = lambda *_: contextlib.nullcontext(lambda _: None),
) -> list[str]:
    """Adds the analysis to a page, and returns its main findings. Only SARN is replayed."""
    findings = [behaviour.describe(transcript, page)]
    if is_sarn(transcript.setup.controller):
        with progress("replaying", recording.stat().st_size) as advance:
            inside = trace(recording, controller, transcript.agent, advance)
        sarn.describe(inside, page)
        findings.append(sarn.headline(inside))
    return [*findings, transcript.notice] if transcript.notice else findings
