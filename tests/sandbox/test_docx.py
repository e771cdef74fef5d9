from sandbox.guest.documents import docx
from tests.sandbox.office_files import package, text_of


def read(body, **parts):
    links = {name: (name.rstrip("12"), f"{name}.xml") for name in parts}
    others = {f"word/{name}.xml": ("w:part", content, {}) for name, content in parts.items()}
    main = {"word/document.xml": ("w:document", f"<w:body>{body}</w:body>", links)}
    return text_of(docx, package(main | others))


def run(text, look=""):
    return f"<w:r><w:rPr>{look}</w:rPr><w:t>{text}</w:t></w:r>"


def p(*runs, look=""):
    return f"<w:p><w:pPr>{look}</w:pPr>{''.join(runs)}</w:p>"


def val(**values):
    return "".join(f'<w:{tag} w:val="{value}"/>' for tag, value in values.items())


def test_formatting_that_changes_the_meaning_is_marked():
    styles = '<w:style w:styleId="Old"><w:rPr><w:strike/></w:rPr></w:style>'
    styles += f'<w:style w:styleId="Older">{val(basedOn="Old")}</w:style>'
    body = [
        p(run("5", "<w:strike/>"), run("00", val(rStyle="Older")), run("700", val(rStyle="Old", strike=0))),
        p(run("10"), run("6", val(vertAlign="superscript")), run(" O"), run("2", val(vertAlign="subscript"))),
        p("<w:del><w:r><w:delText>30</w:delText></w:r></w:del>", f"<w:ins>{run(60)}</w:ins>"),
        p(run("5 "), run("m", '<w:rFonts w:ascii="Symbol"/>'), run("g"), run("draft", "<w:vanish/>")),
        p('<w:r><w:sym w:font="Symbol" w:char="F0B3"/><w:t>1</w:t><w:noBreakHyphen/><w:t>2</w:t></w:r>'),
        p(f"<m:oMath><m:f><m:num>{run(1)}</m:num><m:den>{run(2)}</m:den></m:f></m:oMath>"),
        p(run("10", val(position=1)), run("9", val(position=6))),
    ]
    assert read("".join(body), styles=styles) == [
        "~~500~~700",
        "10<sup>6</sup> O<sub>2</sub>",
        "[deleted: 30][inserted: 60]",
        "5 μg[hidden: draft]",
        "≥1-2",
        "(1)/(2)",
        "10<sup>9</sup>",
    ]


def test_clauses_have_the_numbers_that_word_shows():
    def level(depth, form, text, start=1, **more):
        return f'<w:lvl w:ilvl="{depth}">{val(start=start, numFmt=form, lvlText=text, **more)}</w:lvl>'

    def clause(depth, listing=1, more=""):
        return p(run("x"), look=f"<w:numPr>{val(ilvl=depth, numId=listing)}</w:numPr>{more}")

    levels = level(0, "upperRoman", "Article %1", 14) + level(1, "decimal", "%1.%2", isLgl=1, pStyle="Sub")
    levels += level(2, "lowerLetter", "(%3)")
    restart = f'<w:lvlOverride w:ilvl="0">{val(startOverride=1)}</w:lvlOverride>'
    numbering = f'<w:abstractNum w:abstractNumId="0">{levels}</w:abstractNum>' + "".join(
        f'<w:num w:numId="{n}">{val(abstractNumId=0)}{more}</w:num>' for n, more in ((1, ""), (2, restart))
    )
    styles = f'<w:style w:styleId="Sub"><w:pPr><w:numPr>{val(numId=1)}</w:numPr></w:pPr></w:style>'
    body = [clause(0), clause(1), clause(2), clause(2, more="<w:rPr><w:del/></w:rPr>"), clause(2)]
    body += [
        p(run("x"), look=val(pStyle="Sub")),
        clause(2),
        clause(0, 0),
        clause(0),
        clause(0, 2),
        clause(0, 2),
    ]
    labels = [line[:-1].strip() for line in read("".join(body), numbering=numbering, styles=styles)]
    assert labels == [
        "Article XIV",
        "14.1",
        "(a)",
        "",
        "(b)",
        "14.2",
        "(a)",
        "",
        "Article XV",
        "Article I",
        "Article II",
    ]


def test_a_field_shows_its_result_and_not_its_code():
    def edge(kind, inside=""):
        return f'<w:r><w:fldChar w:fldCharType="{kind}">{inside}</w:fldChar></w:r>'

    def field(code, result):
        return edge("begin") + code + edge("separate") + run(result) + edge("end")

    code = "<w:r><w:instrText>IF</w:instrText></w:r>"
    box = edge("begin", f"<w:ffData><w:checkBox>{val(default=0)}<w:checked/></w:checkBox></w:ffData>")
    body = p(
        field(code + field(code, "inner"), "Yes "),
        f"<w:fldSimple>{run('9.2 ')}</w:fldSimple>",
        box,
        edge("end"),
    )
    assert read(f"<w:sdt><w:sdtContent>{body}</w:sdtContent></w:sdt>") == ["Yes 9.2 ☒"]


def test_merged_cells_keep_their_columns():
    def cell(text, look=""):
        return f"<w:tc><w:tcPr>{look}</w:tcPr>{p(run(text))}</w:tc>"

    def table(*rows):
        return f"<w:tbl>{''.join(f'<w:tr>{row}</w:tr>' for row in rows)}</w:tbl>"

    body = table(
        cell("wide", val(gridSpan=2)) + cell("c"),
        cell("tall", val(vMerge="restart")) + cell(1) + cell(2),
        cell("", "<w:vMerge/>") + cell(3) + f"<w:tc>{table(cell(4) + cell(5))}</w:tc>",
        f"<w:trPr>{val(gridBefore=2)}</w:trPr>" + cell(6),
    )
    assert read(body) == ["wide\t\tc", "tall\t1\t2", "[merged with above]\t3\t[table: 4 | 5]", "\t\t6"]


def test_headers_notes_comments_and_text_boxes_are_shown_once():
    box = f"<w:drawing><w:txbxContent>{p(run('Aside'))}</w:txbxContent></w:drawing>"
    twice = f"<mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback>"
    twice = f"<mc:AlternateContent>{twice}</mc:AlternateContent>"
    body = p(run("Pay"), f'<w:r><w:footnoteReference w:id="7"/><w:commentReference w:id="0"/>{twice}</w:r>')
    body += '<w:sectPr><w:headerReference r:id="header1"/><w:headerReference w:type="first" r:id="header2"/>'
    assert read(
        body + '<w:footerReference r:id="footer"/></w:sectPr>',
        header1=p(run("SUPERSEDED")),
        header2=p(run("on no page")),
        footer=p(run("v2")),
        footnotes=f'<w:footnote w:id="7">{p(run("Net."))}</w:footnote>',
        comments=f'<w:comment w:id="0" w:author="Ann">{p(run("Too low"))}</w:comment>',
    ) == [
        "[header] SUPERSEDED",
        "Pay[footnote 1][comment 1][text box: Aside]",
        "[footer] v2",
        "[footnote 1] Net.",
        "[comment 1] Ann: Too low",
    ]
