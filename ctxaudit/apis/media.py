"""Images, files and recordings: a digest and a size, never the data."""

from base64 import b64decode
from io import BytesIO

from ctxaudit.trace import Kind, Media, Part, digest

# Base64 characters to decode. A JPEG may put a long run of metadata before its size.
_HEADS = (2**10, 2**17, 2**21)
# One white pixel, for a place that takes nothing but an image.
BLANK_IMAGE = (
    "data:image/png;base64,"
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGP4DwABAQEAsTj2FAAAAABJRU5ErkJggg=="
)


def media_type(hint: str) -> str:
    """From a MIME type, a file's name or a format."""
    family = hint.partition("/")[0]
    if family in ("image", "audio", "video"):
        return family
    return "pdf" if hint.lower().endswith("pdf") else "file"


def media(kind: str, role: str, ref: str, source: str, detail: str | None = None) -> Part:
    """`source` is base64, a data URL, or the address or id of data that is kept elsewhere."""
    if source.startswith("data:"):
        header, _, source = source.partition(",")
        if kind == "file":
            kind = media_type(header.removeprefix("data:").partition(";")[0])
    width, height = _image_size(source) if kind == "image" else (None, None)
    found = Media(kind, digest(source, detail or ""), width, height, detail)
    return Part(Kind.MEDIA, role, ref=ref, media=found, unseen=width is None)


def _image_size(data: str) -> tuple[int, int] | tuple[None, None]:
    import imagesize

    for length in _HEADS:
        try:
            head = b64decode(data[:length].replace("\n", "")[: length // 2] + "==", b"-_")
        except ValueError:
            break
        width, height = imagesize.get(BytesIO(head))
        if width > 0 and height > 0:
            return int(width), int(height)
    return None, None
