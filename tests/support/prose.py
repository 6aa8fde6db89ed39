"""Model-written samples of the formats without keys, and ways to translate them with no pipeline."""

import io
import zipfile

from support.command import need_program
from support.files import put

from hexapla.core.languages import parse_pair
from hexapla.engines.apertium import Apertium
from hexapla.localisation.job import FileJob
from hexapla.localisation.registry import read_source
from hexapla.pipeline.config import Config
from hexapla.pipeline.translator import Translator
from hexapla.text.codes.masking import Masked

MARKDOWN = """\
---
title: The garden
description: >
  How to water
  the plants
slug: garden
lang: en
---

# The garden {#garden}

Water the **small** plants with `can --full`, and read
[the guide](https://example.com/a_b "A long guide") or the [manual].[^1]

![A red flower](rose.png)

- [ ] Buy seeds
- Cut the _old_ branches\\
  in winter

> [!NOTE]
> The soil is <span translate="no">Terra Nova</span> today.

| Plant | Water |
|---|--:|
| Rose \\| tulip | `a\\|b` every day |

```sh
water the plants
```

<details>
<summary>More help</summary>

Ask a friend.

</details>

[^1]: Rain

[manual]: https://example.com/manual 'The whole manual'
"""
HTML = """\
<!DOCTYPE html>
<html lang=en>
<head>
  <meta charset="utf-8">
  <meta name="description" content="A small garden">
  <title>The garden &amp; the house</title>
  <style>p::after { content: "the <p> end" }</style>
  <script>var words = "<p>the plants</p>";</script>
</head>
<body>
  <!-- the first part -->
  <p>Water the <b>small</b> plants
     with <code>can <i>--full</i></code>, and read <a href='guide.html?a=1&amp;b=2' title='A long guide'>the guide</a>.
  <p translate=no>Terra Nova
  <p><img src="data:," alt=Flower> A red flower<br>in winter
  <ul><li class="x notranslate">Rosa canina<li><i class="icon"></i> Buy seeds</ul>
  <div translate="no">Hortus <span translate="yes">The garden</span> magnus</div>
  <pre>water the plants</pre>
  <form><input placeholder="Your name" value="Ann"><input type=submit value="Send"><textarea>the text</textarea></form>
</body>
</html>
"""
SRT = """\
1
00:00:01,000 --> 00:00:03,000
<i>When the rain stopped,</i>
<i>we went to the garden</i>

2
00:00:03,100 --> 00:00:05,000
<i>and cut the old branches.</i>

3
00:00:06,000 --> 00:00:08,000 X1:10 X2:20 Y1:30 Y2:40
{\\an8}- Are you cold?
- No, but I think that

4
00:00:08,100 --> 00:00:09,000
the dog is.

5
00:00:10,000 --> 00:00:11,000
ANN: Come inside

6
00:00:20,000 --> 00:00:21,000
The end
"""
WEBVTT = """\
WEBVTT
Language: en

STYLE
::cue(.loud) { color: red }

NOTE the first part

opening
00:01.000 --> 00:03.000 line:0 align:start
<v Ann>When the rain stopped, we went

00:03.100 --> 00:05.000
<v Ann>to the <c.loud>garden</c> &amp; the house

00:05.100 --> 00:07.000
<v Bob>Are you cold?</v>
<v Ann>No.</v>

00:08.000 --> 00:09.000
Come <00:08.500>inside
"""

_OFFICE = "http://schemas.openxmlformats.org"
_NAMESPACES = (
    f'xmlns:w="{_OFFICE}/wordprocessingml/2006/main" xmlns:r="{_OFFICE}/officeDocument/2006/relationships"'
    f' xmlns:v="urn:schemas-microsoft-com:vml" xmlns:wp="{_OFFICE}/drawingml/2006/wordprocessingDrawing"'
)


def run(text, properties=""):
    return f'<w:r><w:rPr>{properties}</w:rPr><w:t xml:space="preserve">{text}</w:t></w:r>'


def paragraph(*runs):
    return f"<w:p>{''.join(one if one[0] == '<' else run(one) for one in runs)}</w:p>"


def field(instruction, result):
    begin, separate, end = (f'<w:r><w:fldChar w:fldCharType="{kind}"/></w:r>' for kind in ("begin", "separate", "end"))
    return f"{begin}<w:r><w:instrText>{instruction}</w:instrText></w:r>{separate}{run(result)}{end}"


BODY = "".join(
    [
        paragraph('<w:bookmarkStart w:id="1" w:name="top"/>', "The garden", '<w:bookmarkEnd w:id="1"/>'),
        paragraph(
            *("Wa", '<w:proofErr w:type="spellStart"/>', run("ter the ", '<w:lang w:val="en-GB"/>')),
            *(run("sm", "<w:b/>"), run("all", "<w:b/>"), " plants, and read "),
            f'<w:hyperlink r:id="link">{run("the guide", "<w:i/>")}</w:hyperlink>',
            *(".", '<w:r><w:footnoteReference w:id="2"/></w:r>'),
        ),
        f"<w:tbl><w:tblGrid><w:gridCol/></w:tblGrid><w:tr><w:tc>{paragraph('A red flower')}</w:tc></w:tr></w:tbl>",
        paragraph(
            '<w:r><w:pict><v:shape type="#_x0000_t202" style="width:200pt;height:50pt"><v:textbox><w:txbxContent>'
            f"{paragraph('Buy seeds')}</w:txbxContent></v:textbox></v:shape></w:pict></w:r>",
            "Ask a friend",
        ),
    ]
)


def word_document(body=BODY):
    references = (
        '<w:headerReference w:type="default" r:id="header"/><w:footerReference w:type="default" r:id="footer"/>'
    )
    note = paragraph("<w:r><w:footnoteRef/></w:r>", " Every day")
    parts = {
        "document": ("document", f"<w:body>{body}<w:sectPr>{references}</w:sectPr></w:body>"),
        "header": ("hdr", paragraph("The house")),
        "footer": ("ftr", paragraph("Page ", field("PAGE", "1"), " of the book")),
        "footnotes": ("footnotes", f'<w:footnote w:id="2">{note}</w:footnote>'),
        "styles": ("styles", "\n<!-- as it was -->"),
    }
    kind = "application/vnd.openxmlformats-officedocument.wordprocessingml"
    types = "".join(
        f'<Override PartName="/word/{name}.xml" ContentType="{kind}.{name}{".main" * (name == "document")}+xml"/>'
        for name in parts
    )
    related = [(name, name, f'"{name}.xml"') for name in list(parts)[1:]]
    files = {
        "[Content_Types].xml": f'<Types xmlns="{_OFFICE}/package/2006/content-types"><Default Extension="rels"'
        f' ContentType="application/vnd.openxmlformats-package.relationships+xml"/>{types}</Types>',
        "_rels/.rels": _relationships(("main", "officeDocument", '"word/document.xml"')),
        "word/_rels/document.xml.rels": _relationships(
            *related, ("link", "hyperlink", '"https://example.com/guide" TargetMode="External"')
        ),
        **{f"word/{name}.xml": f"<w:{root} {_NAMESPACES}>{xml}</w:{root}>" for name, (root, xml) in parts.items()},
    }
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, text in files.items():
            archive.writestr(zipfile.ZipInfo(name), text, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def _relationships(*rows):
    start = f"{_OFFICE}/officeDocument/2006/relationships"
    listed = "".join(f'<Relationship Id="{key}" Type="{start}/{kind}" Target={target}/>' for key, kind, target in rows)
    return f'<Relationships xmlns="{_OFFICE}/package/2006/relationships">{listed}</Relationships>'


SAMPLES = {"a.md": MARKDOWN, "a.html": HTML, "a.srt": SRT, "a.vtt": WEBVTT, "a.docx": word_document()}


def asked(path):
    """The passages as engines get them."""
    return [Masked(one.content, one.format.syntax).text for one in read_source(path).passages]


def answered(path, answer, language="en-es"):
    """Translates by a function or a table of what engines get. Returns the new file's path."""
    source, contents = read_source(path), {}
    for at, passage in enumerate(source.passages):
        masked = Masked(passage.content, passage.format.syntax)
        contents[at] = masked.restore(answer(masked.text) if callable(answer) else answer.get(masked.text, masked.text))
        source.check(at, contents[at])
    return put(path.with_stem("out"), source.render(contents, parse_pair(language)))


def through_apertium(path):
    need_program("apertium")
    with Translator(Config({"apertium": Apertium()}, cache=False)) as translator:
        report = FileJob(path, output := path.with_stem("out"), "en-es").run(translator)
    assert not report.failures
    return output
