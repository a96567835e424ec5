"""Zips made in memory."""

import io
import zipfile


def zipped(files, method=zipfile.ZIP_DEFLATED):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", method) as packing:
        for name, content in files.items():
            packing.writestr(name, content)
    return data.getvalue()
