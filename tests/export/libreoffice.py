"""Calculating workbooks in LibreOffice."""

import io
import os
import shutil
import subprocess

import numpy as np
import openpyxl
import pandas as pd
import pytest

_LOCALE = """<oor:items xmlns:oor="http://openoffice.org/2001/registry"><item oor:path="/org.openoffice.Setup/L10N">
<prop oor:name="ooSetupSystemLocale"><value>{}</value></prop></item></oor:items>"""


def sheets(content):
    return pd.read_excel(io.BytesIO(content), sheet_name=None, engine="calamine")


def calculated(cases, folder, locale="en-US"):
    """For each model and its new rows, its Score sheet after LibreOffice has calculated it with those pasted in."""
    if not shutil.which("soffice"):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("LibreOffice (soffice) is not installed")
    for index, (model, new) in enumerate(cases):
        book = openpyxl.load_workbook(io.BytesIO(model.workbook(n_rows=len(new) + 1)))
        for (row, place), value in np.ndenumerate(new.to_numpy(object)):
            cell = book["Score"].cell(row + 2, place + 1)
            cell.value = value if pd.notna(value) and value != "" else None
            cell.data_type = "s" if cell.data_type == "f" else cell.data_type
        book.save(folder / f"{index}.xlsx")
    (folder / "profile" / "user").mkdir(parents=True)
    (folder / "profile" / "user" / "registrymodifications.xcu").write_text(_LOCALE.format(locale))
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = ["soffice", profile, "--headless", "--convert-to", "xlsx", "--outdir", "done"]
    subprocess.run([*command, *folder.glob("*.xlsx")], cwd=folder, check=True, capture_output=True, timeout=240)
    return [sheets((folder / "done" / f"{index}.xlsx").read_bytes())["Score"] for index in range(len(cases))]
