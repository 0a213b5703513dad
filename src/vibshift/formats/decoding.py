"""From the bytes of a text file to its text."""

import codecs
import locale

from vibshift.errors import UnusableRecording

# This computer's own code page is the one that its Excel writes.
_ENCODINGS = ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "cp1252"]
_ENCODINGS.append(codecs.lookup(locale.getencoding()).name)


def decode(content: bytes) -> tuple[str, str]:
    """The text, without a byte-order mark, and the name of its encoding."""
    import chardet

    encoding = chardet.detect(
        content,
        include_encodings=_ENCODINGS,
        no_match_encoding=None,
        max_bytes=len(content) or 1,
        compat_names=False,
    )["encoding"]
    if encoding is None:
        raise UnusableRecording(
            "is not text in UTF-8, UTF-16 or a Windows code page, nor in another format that "
            "vibshift knows. Save it as CSV in UTF-8, or as WAV."
        )
    return content.decode(encoding, "replace"), encoding


def first_bytes(content: bytes, most: int) -> bytes:
    """At most so many bytes, ending between two characters in any of these encodings."""
    if len(content) <= most:
        return content
    return content[: next((end for end in range(most, 0, -2) if content[end - 1] < 128), most)]
