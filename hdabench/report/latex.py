"""A report as a LaTeX document, whose tables need only booktabs and can be pasted into a paper."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from hdabench.report.blocks import Block, Bullets, Commands, Entry, Heading, Paragraph, Table

WIDTH = 112
ROWS_PER_PAGE = 45
_PREAMBLE = r"""\documentclass{article}
\usepackage[a4paper,margin=2cm]{geometry}
\usepackage{booktabs}
\setlength{\parindent}{0pt}
\setlength{\parskip}{1.2ex}
\raggedright
\begin{document}"""
_SECTIONS = ["section", "subsection", "subsubsection"]
_MARKS = {"best": r"\textbf", "tied": r"\underline"}
_SYMBOLS = {character: f"\\{character}" for character in "&%$#_{}"} | {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    "“": "``",
    "”": "''",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "‡": r"$^\ddagger$",
    "§": r"$^\S$",
    "ß": r"\ss{}",
    # At the start of a row, these would be read as options of the previous row's end.
    "[": "{[}",
    "*": "{*}",
}
_ACCENTS = dict(zip("\u0300\u0301\u0302\u0303\u0308\u030a\u030c\u0327", "`'^~\"rvc", strict=True))


def to_latex(blocks: Iterable[Block]) -> str:
    parts = (part for block in blocks for part in _parts(block))
    return "\n\n".join([_PREAMBLE, *parts, "\\end{document}\n"])


def escape(text: str) -> str:
    """`text` in ASCII. A character that pdflatex has no glyph for is shown by its code point."""
    return "".join(map(_character, " ".join(text.split()))).replace("--", "-{}-")


def _character(character: str) -> str:
    if character in _SYMBOLS:
        return _SYMBOLS[character]
    if " " <= character <= "~":
        return character
    parts = unicodedata.normalize("NFD", character)
    if parts[0].isascii() and parts[1:] in _ACCENTS:
        return f"\\{_ACCENTS[parts[1:]]}{{{parts[0]}}}"
    return f"(U+{ord(character):04X})"


def _parts(block: Block) -> Iterator[str]:
    match block:
        case Heading(text, level):
            yield f"\\{_SECTIONS[level - 1]}*{{{escape(text)}}}"
        case Paragraph(text):
            yield escape(text)
        case Bullets(lines):
            yield "{\\small " + "\\\\\n".join(map(escape, lines)) + "\\par}"
        case Commands(lines):
            for line in lines:
                breakable = escape(line).replace(",", ",\\allowbreak{}")
                yield "\\texttt{\\small " + breakable.replace("'", "\\textquotesingle{}") + "}"
        case Table():
            for index, piece in enumerate(block.pieces(WIDTH)):
                for start in range(0, len(piece.rows), ROWS_PER_PAGE):
                    stay = "" if index or start else "\\nopagebreak"
                    yield stay + _tabular(piece.headers, piece.rows[start : start + ROWS_PER_PAGE])
            if legend := block.explained({"best": "Bold", "tied": "Underlined"}):
                yield f"\\nopagebreak{{\\small {escape(legend)}\\par}}"


def _tabular(headers: Sequence[Sequence[str]], rows: Sequence[Sequence[Entry]]) -> str:
    """Each column after the names is two: its figures, set right, and their details, set left."""
    depth = max(map(len, headers))
    head = [
        [escape(name), *(f"\\multicolumn{{2}}{{c}}{{{escape(text)}}}" for text in others)]
        for name, *others in zip(*([""] * (depth - len(h)) + [*h] for h in headers), strict=True)
    ]
    body = [[escape(name.text), *map(_entry, entries)] for name, *entries in rows]
    return "\n".join(
        [
            f"{{\\small\\begin{{tabular}}{{l{'r@{}l' * (len(headers) - 1)}}}",
            "\\toprule",
            *(" & ".join(row) + " \\\\" for row in head),
            "\\midrule",
            *(" & ".join(row) + " \\\\" for row in body),
            "\\bottomrule",
            "\\end{tabular}\\par}\\smallskip",
        ]
    )


def _entry(entry: Entry) -> str:
    text, detail = (re.sub(r"-(?=\d)", "$-$", escape(part)) for part in (entry.text, entry.detail))
    text = f"{_MARKS[entry.emphasis]}{{{text}}}" if entry.emphasis else text
    return f"{text} & \\,{{\\scriptsize {detail}}}" if detail else f"{text} &"
