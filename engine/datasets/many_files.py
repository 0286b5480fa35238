"""The files of a listing as one dataset. All that cannot be read are named at once."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice, takewhile

from device.errors import Question, UserError, explain
from device.messages import Message, listed
from device.recording import Recording
from engine.base.progress import Progress
from engine.datasets.dataset import UNREADABLE, Dataset, ImportOptions, Kind
from engine.datasets.file_names import sheet_from_names
from engine.datasets.io.clock import Note
from engine.datasets.io.files import File
from engine.datasets.io.formats import holds_scans, read_table
from engine.datasets.io.layout import Layout
from engine.datasets.io.recording_file import read_recording, recording_in, recording_tables
from engine.datasets.io.side_by_side import find_blocks, is_side_by_side
from engine.datasets.io.spectrum_file import holds_spectrum, read_spectrum
from engine.datasets.io.table import Table
from engine.datasets.listing import Listing
from engine.datasets.recordings import gather_recordings
from engine.datasets.sheet import Sheet
from engine.datasets.spectra import gather_spectra

_MOST_CAUSES = 8


class UnreadableFiles(Question):
    """Some files cannot be read, and the dataset can do without them."""


def read_listed(listing: Listing, options: ImportOptions, progress: Progress) -> Dataset:
    if options.features:
        raise UserError(Message("datasets.features_of_many_files"))
    kind, layout = _kind_and_layout(listing.files, options)
    remarks: dict[str, list[str]] = defaultdict(list)
    failures: dict[str, Exception] = dict(listing.absent)

    def each[Content](
        read: Callable[[File, Note], dict[str, Content]],
    ) -> tuple[Sheet, list[Content]]:
        """`read` gives a file's samples by name; a file that is one sample names it ''."""
        contents: dict[File, dict[str, Content]] = {}
        progress.begin(Message("datasets.reading"), len(listing.files))
        for file in listing.files:
            said: list[str] = []
            try:
                contents[file] = read(file, said.append)
                for remark in dict.fromkeys(said):
                    remarks[remark].append(file.name)
            except (UserError, OSError) as error:
                failures[file.name] = error
            progress.advance()
        if failures and not (contents and options.skip_unreadable):
            raise _refusal(failures, bool(contents))
        sheet = sheet_of(listing, {file: list(parts) for file, parts in contents.items()}, options)
        return sheet, [content for parts in contents.values() for content in parts.values()]

    if kind is Kind.SPECTRA:
        sheet, spectra = each(lambda file, note: {"": read_spectrum(file, note)})
        dataset = gather_spectra(sheet.samples, spectra)
    else:
        sheet, recordings = each(lambda file, note: _recordings(file, note, layout))
        dataset = gather_recordings(sheet.samples, recordings, options)
    notes = [
        Message("datasets.note.in_files", note=remark, files=listed(names, 3))
        for remark, names in remarks.items()
    ]
    return replace(
        dataset,
        label_column=sheet.label_column,
        subject_column=sheet.subject_column,
        notes=(*sheet.notes, *notes, *dataset.notes),
        left_out=(*((n, UNREADABLE) for n in failures), *listing.left_out, *dataset.left_out),
    )


def _kind_and_layout(files: list[File], options: ImportOptions) -> tuple[Kind, Layout | None]:
    """The kind and layout as the user says, or else as the first readable files show."""
    kind, layout = options.kind, options.layout
    texts = list(takewhile(lambda file: not holds_scans(file), files))
    first = None if kind is Kind.SPECTRA else next(_tables(texts), None)
    if kind is None and first is None and len(texts) < len(files):
        kind = Kind.SPECTRA
    if kind is None and layout in (None, Layout.USUAL) and first is not None:
        with suppress(UserError):  # a bad cell, which reading the file will name
            kind = Kind.SPECTRA if holds_spectrum(first) else None
    if kind is Kind.SPECTRA:
        if layout not in (None, Layout.USUAL):
            raise UserError(Message("datasets.layout_of_spectra"))
        return kind, None
    if layout is None and first is not None and find_blocks(first):
        last = next(_tables(texts[::-1]))
        if is_side_by_side(first, None if last.name == first.name else last):
            layout = Layout.SIDE_BY_SIDE
    return Kind.RECORDINGS, layout


def _tables(files: list[File]) -> Iterator[Table]:
    for file in files:
        with suppress(UserError, OSError):
            if len(table := read_table(file, all_numbers=True)) > 1:
                yield table


def _recordings(file: File, note: Note, layout: Layout | None) -> dict[str, Recording]:
    if layout is not Layout.SIDE_BY_SIDE:
        return {"": read_recording(file, note, layout)}
    note(Message("datasets.note.blocks"))
    tables = recording_tables(file, layout)
    return {name: recording_in(table, note) for name, table in tables.items()}


def sheet_of(listing: Listing, parts: dict[File, list[str]], options: ImportOptions) -> Sheet:
    """The listing's sheet, with a sample for each part of the files that were read."""
    sheet = listing.sheet
    pairs = zip(sheet.samples, listing.files, strict=True)
    found = [(sample, file, part) for sample, file in pairs for part in parts.get(file, ())]
    if listing.by_names:
        sheet = sheet_from_names([s for s, _, _ in found], [f.name for _, f, _ in found], options)
        found = [(s, file, part) for s, (_, file, part) in zip(sheet.samples, found, strict=True)]
    files_of_class = Counter(label for label, _ in {(s.label, file) for s, file, _ in found})
    samples = []
    for sample, _, part in found:
        name = f"{sample.name}:{part}" if part else sample.name
        # A file that is a whole class holds many subjects. One of several may be one subject's.
        if part and files_of_class[sample.label] == 1 and not sheet.subject_column:
            sample = replace(sample, subject=name, series="")
        samples.append(replace(sample, name=name))
    return replace(sheet, samples=samples)


def _refusal(failures: dict[str, Exception], others_are_read: bool) -> Exception:
    errors = list(failures.values())
    asked = next((error for error in errors if isinstance(error, Question)), None)
    if not others_are_read and (asked or len(errors) == 1):
        return asked or errors[0]
    causes = [
        error.question if isinstance(error, Question) else explain(error) or ""
        for error in errors[:_MOST_CAUSES]
    ]
    if rest := list(islice(failures, _MOST_CAUSES, None)):
        causes.append(Message("datasets.other_unreadable", names=listed(rest, 100)))
    lines = Message("common.joined", parts=causes, joint="\n")
    if not others_are_read:
        return UserError(Message("datasets.none_readable", causes=lines))
    question = Message("datasets.ask.skip_unreadable", count=len(failures), causes=lines)
    answer = asked and Message("datasets.answer.skip_or", option=asked.option)
    return UnreadableFiles(question, answer or "--skip-unreadable")
