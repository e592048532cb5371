"""The XML parts of a Word file. Names are compared without their namespaces, which vary."""

import io
import posixpath
import zipfile
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from lxml import etree

from isdg.core import limits

Element = Any
Properties = dict[str, Element]


class Package:
    def __init__(self, data: bytes) -> None:
        self._archive = zipfile.ZipFile(io.BytesIO(data))
        parts = self._archive.infolist()
        limits.check_size(sum(part.file_size for part in parts if "/media/" not in part.filename))
        self._parts = {part.filename.replace("\\", "/").lower(): part for part in parts}
        mains = [path for kind, path in self._links("").values() if kind == "officeDocument"]
        [main, *_] = [*mains, "word/document.xml"]
        self.document = self._xml(main)
        self._linked = self._links(main)

    def of_kind(self, kind: str) -> Element:
        """The document's part of a kind such as `styles`, or else an empty element."""
        paths = [path for own, path in self._linked.values() if own == kind]
        return self._xml(paths[0]) if paths else etree.Element(kind)

    def linked(self, link: str) -> Element:
        """The part that the document names by this id, or else an empty element."""
        return self._xml(self._linked[link][1]) if link in self._linked else etree.Element("none")

    def _links(self, source: str) -> dict[str, tuple[str, str]]:
        """The kind and path of each part that `source` links to, by the link's id."""
        folder, file = posixpath.split(source)
        index = posixpath.join(folder, "_rels", f"{file}.rels")
        links = {}
        for link in self._xml(index) if index in self._parts else ():
            target = posixpath.join(folder, unquote(link.get("Target", "")))
            if (path := posixpath.normpath(target).lstrip("/").lower()) in self._parts:
                links[link.get("Id")] = (posixpath.basename(link.get("Type", "")), path)
        return links

    def _xml(self, path: str) -> Element:
        # This parser refuses a depth above 256, so a walk over its tree may recurse.
        parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
        return etree.fromstring(self._archive.read(self._parts[path]), parser)


@lru_cache(maxsize=1024)
def local(name: object) -> str:
    """A tag's or an attribute's name without its namespace."""
    return str(name).rpartition("}")[2]


def children(element: Element | None) -> Properties:
    return {} if element is None else {local(child.tag): child for child in element}


def attribute(element: Element | None, name: str = "val", default: str = "") -> str:
    pairs = () if element is None else element.items()
    return next((value for key, value in pairs if local(key) == name), default)


def number(element: Element | None, name: str = "val", default: int = 0) -> int:
    value = attribute(element, name)
    return int(value) if value.removeprefix("-").isdecimal() else default


def is_on(properties: Properties, name: str) -> bool:
    return name in properties and attribute(properties[name]) not in ("0", "false", "off")
