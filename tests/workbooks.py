"""XLSX files written part by part, for what no library would write."""

import io
from zipfile import ZIP_DEFLATED, ZipFile

_MAIN = 'xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"'
_KINDS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
_LINKS = '<Relationships xmlns="http://schemas.openxmlformats.org/package/2006/relationships">'


def text_cell(text):
    return f'<c t="inlineStr"><is><t>{text}</t></is></c>'


def _link(number, kind, target):
    return f'<Relationship Id="rId{number}" Type="{_KINDS}/{kind}" Target="{target}"/>'


def parts(rows, styles=None, strings=None, after=""):
    """The table of strings is always declared, but is there only if `strings` is given."""
    links = _link(1, "worksheet", "worksheets/sheet1.xml") + _link(2, "sharedStrings", "sharedStrings.xml")
    found = {
        "[Content_Types].xml": '<Types xmlns="http://schemas.openxmlformats.org/package/2006/content-types">'
        '<Override PartName="/xl/sharedStrings.xml" ContentType="application/'
        'vnd.openxmlformats-officedocument.spreadsheetml.sharedStrings+xml"/></Types>',
        "_rels/.rels": f"{_LINKS}{_link(1, 'officeDocument', 'xl/workbook.xml')}</Relationships>",
        "xl/workbook.xml": f'<workbook {_MAIN} xmlns:r="{_KINDS}">'
        '<sheets><sheet name="Data" sheetId="1" r:id="rId1"/></sheets></workbook>',
        "xl/_rels/workbook.xml.rels": f"{_LINKS}{links}</Relationships>",
        "xl/worksheets/sheet1.xml": f"<worksheet {_MAIN}><sheetData>{rows}</sheetData>{after}</worksheet>",
    }
    if styles is not None:
        found["xl/styles.xml"] = f"<styleSheet {_MAIN}>{styles}</styleSheet>"
    if strings is not None:
        found["xl/sharedStrings.xml"] = f"<sst {_MAIN}>{strings}</sst>"
    return found


def zipped(files):
    with ZipFile(content := io.BytesIO(), "w", ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return content.getvalue()
