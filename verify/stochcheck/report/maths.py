"""LaTeX to MathML, checked: the converter passes unknown macros and raw markup straight through."""

import re
from xml.etree import ElementTree

from latex2mathml.converter import convert
from markupsafe import Markup

_ELEMENTS = {"math", "mrow", "mi", "mn", "mo", "mtext", "mspace", "mstyle", "mpadded", "mphantom", "mfrac", "msqrt"}
_ELEMENTS |= {"mroot", "msub", "msup", "msubsup", "munder", "mover", "munderover", "mtable", "mtr", "mtd"}
_ATTRIBUTES = {"display", "displaystyle", "scriptlevel", "mathvariant", "stretchy", "fence", "form", "accent", "width"}
_ATTRIBUTES |= {"columnalign", "linethickness", "lspace", "rspace", "minsize", "maxsize", "movablelimits", "largeop"}


def mathml(latex: str, display: bool = True) -> Markup:
    """The formula, or its source as text if it cannot be rendered faithfully."""
    tabular = re.sub(
        r"\\end\{align(ed|\*)\}", r"\\end{array}", re.sub(r"\\begin\{align(ed|\*)\}", r"\\begin{array}{rl}", latex)
    )
    tabular = re.sub(r"\\[Bb]igg?[lr]?(?=\\[a-zA-Z{}|])", "", tabular)  # the converter sizes only plain brackets
    try:
        root = ElementTree.fromstring(convert(tabular.strip().strip("$"), display="block" if display else "inline"))
    except Exception:  # the converter has no common base for its errors
        return _source(latex)
    for element in root.iter():
        element.tag = element.tag.rpartition("}")[2]
        if element.tag not in _ELEMENTS or "\\" in (element.text or ""):
            return _source(latex)
        element.attrib = {name: value for name, value in element.attrib.items() if name in _ATTRIBUTES}
        if element.tag == "mo" and (element.text or "") in "‖∥|⟨⟩[]{}" and "fence" not in element.attrib:
            element.set("stretchy", "false")
        if element.tag == "mo" and element.text in ("/", "|"):  # TeX sets these tight, and MathML as operators
            element.attrib |= {"lspace": "0", "rspace": "0"}
    if tabular.count("{") - tabular.count("\\{") != tabular.count("}") - tabular.count("\\}"):
        return _source(latex)
    return Markup(ElementTree.tostring(root, encoding="unicode", short_empty_elements=False))


def _source(latex: str) -> Markup:
    return Markup('<code class="latex" title="This formula could not be rendered">{}</code>').format(latex)
