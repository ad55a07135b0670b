"""The commands of running text whose arguments are not all printed."""

import re

from ...syntax.definitions import table

COMMANDS = table({
    ("s o o m", ""): """
        label ref eqref pageref autoref cref Cref vref nameref cite citep citet citealp citeauthor
        citeyear nocite parencite textcite autocite includegraphics includepdf lstinputlisting
        verbatiminput vspace hspace color pagecolor rowcolor cellcolor bibliography
        bibliographystyle addbibresource pagestyle thispagestyle pagenumbering hypersetup tikzset
        lstset captionsetup geometry graphicspath usetikzlibrary usetheme theoremstyle index
        phantom hphantom vphantom stepcounter refstepcounter bibitem includeonly
    """,
    ("m", ""): "@gobble",
    ("o m m", ""): "setlength addtolength setcounter addtocounter numberwithin rule inputminted",
    ("d<> o m", ""): "textcolor colorbox",
    ("m m", "#1"): "texorpdfstring",
    ("d<>", ""): "only uncover visible onslide alert",
    ("m", "#1"): "AtBeginDocument AtEndOfClass AtEndOfPackage",
    ("s o", "\\newline"): "\\",
    ("d<> o m", "\\ifdoubtful#3\\fi"): "note",  # beamer shows notes only on request
    ("m", "$#1$"): "ensuremath",
    ("s m o m o", "\\newenvironment{#2}{#4 }{}"): "newtheorem",
    ("", "{"): "bgroup begingroup",
    ("", "}"): "egroup endgroup",
})  # fmt: skip
# What follows `\begin{name}`, in xparse's letters.
SETTINGS = {
    "tabular": "o m", "tabular*": "m o m", "tabularx": "m o m", "longtable": "o m",
    "minipage": "o m", "column": "o m", "wrapfigure": "o m m", "subfigure": "o m",
    "multicols": "m", "thebibliography": "m", "frame": "d<> o", "figure": "o", "figure*": "o",
    "table": "o", "table*": "o", "algorithm": "o", "algorithmic": "o", "tikzpicture": "o",
    "enumerate": "o", "itemize": "o",
}  # fmt: skip
PRINTED = {"\\newline": "\n"} | dict.fromkeys(["\\par", "\\item", "\\State", "\\STATE"], "\n\n")
PRINTED |= {"\\" + sign: sign for sign in "%&#_${}"}
PRINTED |= dict.fromkeys(["\\ ", "\\\n", "\\,", "\\;", "\\quad", "\\qquad", "\\xspace"], " ")
RANKS = ("\\title", "\\part", "\\chapter", "\\section", "\\subsection", "\\subsubsection")
INCLUDES = re.compile(
    r"\\(input|include(standalone)?|subfile(include)?|(sub)?(import|inputfrom|includefrom))"
)
LOADS = {
    "\\usepackage": ".sty", "\\RequirePackage": ".sty",
    "\\documentclass": ".cls", "\\LoadClass": ".cls", "\\LoadClassWithOptions": ".cls",
}  # fmt: skip
