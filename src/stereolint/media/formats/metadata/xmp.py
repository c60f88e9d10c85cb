"""Editing an XMP packet as text, so that all else in it stays exactly as it was.

Properties are known by their customary prefixes. Each may be written as an attribute or as an element.
"""

import re

_END = b"</rdf:RDF>"
_EMPTY = b'<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">%s'
_EMPTY += _END + b"</x:xmpmeta>"
_PREFIX = re.compile(rb"<([\w-]+):\w|\s([\w-]+):[\w-]+\s*=")
_SYNTAX = {"x", "rdf", "xml", "xmlns", "xmpNote"}


def prefixes(packet: bytes) -> set[str]:
    """The namespaces that a packet has properties in."""
    return {(element or attribute).decode() for element, attribute in _PREFIX.findall(packet)} - _SYNTAX


def without(packet: bytes, *names: str) -> bytes:
    """A packet less the properties with those names, such as `tiff:Orientation`, or with those prefixes."""
    name = "|".join(name if ":" in name else rf"{name}:[\w-]+" for name in names)
    element, attribute = rf"<({name})\b(?:[^<>]*/>|.*?</\1\s*>)", rf"""\s(?:{name})\s*=\s*(?:"[^"]*"|'[^']*')"""
    return re.sub(f"{element}|{attribute}".encode(), b"", packet, flags=re.DOTALL)


def with_properties(packet: bytes, properties: dict[str, bytes]) -> bytes:
    """A packet, which may be empty, with more properties. Their values are XML text."""
    attributes = b" ".join(b'%s="%s"' % (name.encode(), value) for name, value in properties.items())
    head, end, tail = (packet if _END in packet else _EMPTY % packet).rpartition(_END)
    return head + b'<rdf:Description rdf:about="" %s/>' % attributes + end + tail
