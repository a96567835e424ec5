"""The runtime as one module, which users can copy by itself.

Its modules import by name, rename nothing and share no top-level name. So joining them takes no bundler,
which would need npm: it is enough to put each after those that it imports. A name that two of them declared
would be a syntax error, and the tests run the joined module.
"""

import re
from graphlib import TopologicalSorter
from pathlib import Path

RUNTIME = Path(__file__).parent / "runtime"
ENTRY = RUNTIME / "trompe.js"

LINK = re.compile(r'^(?P<verb>import|export) \{(?P<names>[^}]*)\} from "(?P<source>[^"]+)";\n', re.MULTILINE)
EXPORT = re.compile(r"^export ", re.MULTILINE)
# trompe.d.ts has the types that users need.
JSDOC = re.compile(r"^ */\*\*(?:(?!\*/).)*\*/\n|/\*\*.*?\*/ ?", re.MULTILINE | re.DOTALL)


def runtime_package() -> dict[str, bytes]:
    """The files of a folder that npm can install."""
    copies = {name: (RUNTIME / name).read_bytes() for name in ("trompe.d.ts", "package.json")}
    return {ENTRY.name: joined_runtime(), **copies}


def joined_runtime() -> bytes:
    texts = {path.resolve(): path.read_text("utf-8") for path in sorted(RUNTIME.rglob("*.js"))}
    order: TopologicalSorter[Path] = TopologicalSorter()
    from_three, public = set(), set()
    for path, text in texts.items():
        for link in LINK.finditer(text):
            names = re.findall(r"\w+", link["names"])
            if link["source"] == "three":
                from_three.update(names)
            else:
                order.add(path, (path.parent / link["source"]).resolve())
            if link["verb"] == "export":
                public.update(names)

    *modules, entry = (_body(texts[path]) for path in order.static_order())
    head = f'import {{ {", ".join(sorted(from_three))} }} from "three";'
    tail = f"export {{ {', '.join(sorted(public))} }};\n"
    return "\n\n".join([entry, head, *modules, tail]).encode()


def _body(text: str) -> str:
    for pattern in (LINK, EXPORT, JSDOC):
        text = pattern.sub("", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip()
