"""Real wheels and npm tarballs, as the files of a loopback registry."""

import hashlib
import io
import json
import tarfile
import zipfile


def wheel(name, source="", *, version="1.0", license_="MIT", requires=()):
    info = f"{name}-{version}.dist-info"
    metadata = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\nLicense: {license_}\nProvides-Extra: more\n"
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w") as archive:
        archive.writestr(f"{name}.py", source)
        archive.writestr(f"{info}/METADATA", metadata + "".join(f"Requires-Dist: {each}\n" for each in requires))
        archive.writestr(f"{info}/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
        archive.writestr(f"{info}/RECORD", "")
    return _in_index(name, f"{name}-{version}-py3-none-any.whl", data.getvalue())


def source_release(name, setup):
    return _in_index(name, f"{name}-1.0.tar.gz", tarball({f"{name}-1.0/setup.py": setup}))


def npm_package(registry, name, source="", **fields):
    manifest = {"name": name, "version": "1.0.0", "license": "MIT"} | fields
    version = manifest["version"]
    path = f"/npm/{name}/-/{name.rpartition('/')[2]}-{version}.tgz"
    data = tarball({"package/package.json": json.dumps(manifest), "package/index.js": source})
    release = manifest | {"dist": {"tarball": registry.url + path, "shasum": hashlib.sha1(data).hexdigest()}}
    listing = {"name": name, "dist-tags": {"latest": version}, "versions": {version: release}}
    return {f"/npm/{name.replace('/', '%2F')}": json.dumps(listing), path: data}


def _in_index(name, file, data):
    link = f'<a href="../../files/{file}#sha256={hashlib.sha256(data).hexdigest()}">{file}</a>'
    return {f"/simple/{name}/": link, f"/files/{file}": data}


def tarball(files):
    data = io.BytesIO()
    with tarfile.open(fileobj=data, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return data.getvalue()
