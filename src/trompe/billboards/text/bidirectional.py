"""The order in which a line's characters stand, by Unicode's bidirectional algorithm.

python-bidi returns only the reordered text. So each character is followed by its index, spelled in Unicode's
invisible tag characters. The algorithm ignores those and keeps them with the character before them, so they
come back in the order of the characters, and spelled backwards where the text runs from right to left.
"""

import re
import unicodedata

import bidi

_RIGHT_TO_LEFT_CLASSES = {"R", "AL", "AN", "RLE", "RLO", "RLI"}
_AS_TAGS = {code: 0xE0000 + code for code in b"<>0123456789"}
_FROM_TAGS = {chr(tag): chr(code) for code, tag in _AS_TAGS.items()}
_MARKS = ("\N{LEFT-TO-RIGHT MARK}", "\N{RIGHT-TO-LEFT MARK}")


def left_to_right(line: str) -> list[tuple[int, bool]]:
    """Each character's index, and whether it runs from right to left."""
    if _RIGHT_TO_LEFT_CLASSES.isdisjoint(map(unicodedata.bidirectional, line)):
        return [(index, False) for index in range(len(line))]
    tagged = "".join(
        ("" if character in _FROM_TAGS else character) + f"<{index}>".translate(_AS_TAGS)
        for index, character in enumerate(line)
    )
    # Without a mark after it, the last tag would be moved to the line's end as if it were a space.
    displayed = str(bidi.get_display(tagged + _MARKS[bidi.get_base_level(line)]))
    tags = "".join(_FROM_TAGS.get(character, "") for character in displayed)
    return [
        (int(forwards or backwards[::-1]), bool(backwards))
        for forwards, backwards in re.findall(r"<(\d+)>|>(\d+)<", tags)
    ]
