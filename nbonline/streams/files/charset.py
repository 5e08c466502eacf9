"""Which encoding some text is in."""

import codecs
from itertools import islice

_CANDIDATES = ["cp1252", "latin-1", "cp1251", "koi8-r", "cp1253", "cp1255", "cp1256"]
_CANDIDATES += ["cp932", "euc-jp", "gb18030", "big5", "cp949"]
"""Other Latin code pages are left out, since a few words cannot tell them from Windows-1252."""
_WESTERN_PRIOR = (
    b"Unless the words that follow clearly show another script, they are in one of the languages "
    b"of Western Europe, as they are in most of the tables that are read here: "
)
"""chardet takes no prior, and given just an accent or two it often answers Cyrillic. This English
goes before the sample; more of it would favour Western text more."""
_SPACED = bytes.maketrans(b",;", b"  ")


def encoding_of(text: bytes) -> str:
    """UTF-8 if the text is that, which spares it chardet's 60 ms start; else chardet's answer."""
    try:
        # A file that is being written may end within a character, if it has shown others.
        codecs.getincrementaldecoder("utf-8")().decode(text, final=text[:-3].isascii())
    except UnicodeDecodeError:
        import chardet

        found = chardet.detect(
            _WESTERN_PRIOR + _telling_words(text),
            include_encodings=_CANDIDATES,
            prefer_superset=True,
            compat_names=False,
        )
        return found["encoding"] or "utf-8"  # with no answer, decoding will name the line
    return "utf-8"


def _telling_words(text: bytes) -> bytes:
    """The distinct words outside ASCII. In a table, digits and repeats would drown them."""
    lines = islice((line for line in text.splitlines() if not line.isascii()), 2000)
    words = b" ".join(lines).translate(_SPACED).split()
    return b" ".join(dict.fromkeys(word for word in words if not word.isascii())) + b"\n"
