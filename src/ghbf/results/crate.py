"""Describing a results folder as an RO-Crate: its files, and the action that made each."""

import mimetypes
from typing import Any

from rocrate.model import ContextEntity
from rocrate.rocrate import ROCrate

from ghbf.results.folder import CRATE, MARKER, Folder, checksum, digest

_PAPER = "https://doi.org/10.3390/math10244775"
_TYPES = {
    ".parquet": "application/vnd.apache.parquet",
    ".ipynb": "application/x-ipynb+json",
    ".yaml": "application/yaml",
}


def write_crate(folder: Folder) -> None:
    """Write the folder's ro-crate-metadata.json. It also holds each record's checksum."""
    crate = ROCrate()
    crate.name = f"Results of ghbf {folder.kind()}"
    crate.description = "Each file has a record under provenance/. Check the folder with 'ghbf audit'."
    crate.license = (
        "Chosen by whoever shares these results. The software that made them is under the MIT licence."
    )

    def context(identifier: str, kind: str, **properties: Any) -> ContextEntity:
        return crate.get(identifier) or crate.add(
            ContextEntity(crate, identifier, {"@type": kind, **properties})
        )

    def file(path: str) -> Any:
        source = folder.root / path
        properties = {
            "name": path,
            "sha256": checksum(source),
            "contentSize": str(source.stat().st_size),
            "encodingFormat": _TYPES.get(source.suffix) or mimetypes.guess_type(path)[0] or "text/plain",
        }
        return crate.add_file(source, dest_path=path, properties=properties)

    paper = "A Hierarchical Bayesian Model for Inferring and Decision Making in Multi-Dimensional Volatile Binary Environments"  # noqa: E501
    crate.root_dataset["citation"] = context(_PAPER, "ScholarlyArticle", name=paper)
    file(MARKER)
    records = {path: record for path, record in folder.records().items() if (folder.root / path).is_file()}
    files = {path: file(path) for path in records}
    actions = {}
    for path, record in records.items():
        files[path]["subjectOf"] = file(f"provenance/{path}.json")
        origin = record.origin
        identifier = f"#{origin.rule}-{digest([origin.fingerprint, origin.config, origin.inputs])[:16]}"
        if identifier not in actions:
            release = record.code["commit"] or record.code["version"]
            # RO-Crate asks for a URL. The project has no site, so this is its package URL.
            url = f"pkg:generic/ghbf@{release}"
            software = context(
                f"#ghbf-{release}", "SoftwareApplication", name="ghbf", version=release, url=url
            )
            actions[identifier] = context(
                identifier, "CreateAction", name=origin.rule, endTime=record.created
            )
            actions[identifier]["instrument"] = software
            if used := [files[source] for source in origin.inputs if source in files]:
                actions[identifier]["object"] = used
        actions[identifier].append_to("result", files[path])
    crate.root_dataset["mentions"] = list(actions.values())
    with folder.workspace() as space:
        crate.metadata.write(space)
        (space / CRATE).replace(folder.root / CRATE)
